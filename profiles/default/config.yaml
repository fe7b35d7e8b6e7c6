# Snakemake reads this automatically. The settings come from learndyn, and are upgraded with it.
# Add your own at the end, such as `cores: 4`.
__use_yte__: true
__definitions__:
  - from learndyn import profile_settings
?for key, value in profile_settings().items():
  ?key: ?value

# Snakemake reads this by itself. The settings come from learndyn, and are upgraded with it.
# Add your own at the end, such as `cores: 4`.
__use_yte__: true
__definitions__:
  - from learndyn.pipeline.builds.profile import settings
?for key, value in settings().items():
  ?key: ?value

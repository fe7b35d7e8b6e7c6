"""Save the 1,797 images of 8 x 8 pixels that scikit-learn ships, as the arrays pixels and digit.

They are the test set of "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(1998), UCI Machine Learning Repository, doi:10.24432/C50P49, under the licence CC BY 4.0.

Arguments: OUTPUT.
"""

import io
import sys
from pathlib import Path

import numpy as np

from learndyn.exceptions import InputError
from learndyn.files import write_atomically

try:
    from sklearn.datasets import load_digits
except ImportError:
    raise InputError(
        "the figure digits takes its data from scikit-learn: pip install scikit-learn"
    ) from None

pixels, digit = load_digits(return_X_y=True)
np.savez(buffer := io.BytesIO(), pixels=pixels.astype(np.uint8), digit=digit)
write_atomically(Path(sys.argv[1]), buffer.getvalue())

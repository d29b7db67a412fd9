"""What every model shares.

A fit starts in `estimator`, which checks, screens and scales the table. The model then gives a
`mixture` of Gaussians at each row, `calibration` fits its width to held-out errors, and `surrogate`
answers the user's questions from it. "Doubt" is our short name for the epistemic variance: the
part of an error that more data would remove.
"""

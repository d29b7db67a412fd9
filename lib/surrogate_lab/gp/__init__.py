"""A Gaussian process that learns its coordinates.

Read `kernels` and `posterior` first: they are the process of lesson 00, on the coordinates of
lesson 09. `likelihood` tunes its hyperparameters, and `search` chooses the kernel, warps and
directions. `solver` sets that choice against other `candidates`, and `regressor` is the estimator.
"""

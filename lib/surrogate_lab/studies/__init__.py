"""Running a simulator, and the questions that can be put to any fitted model.

`inputs` describes what can be varied, and `runs` calls the simulator there. Each study joins the
inputs to a model as a `subject`: see `sobol`, `tails`, `optimum`, `acquisition` and `estimation`.
"""

#import "../theme.typ": *
#import "../diagrams.typ": *
#let L = lesson("08_your_own_data")

#opening(L)[Your own data][What about my table?]

#slide(minutes: 4, notes: [Until now we knew the true function, and could ask it for more points. A real table offers neither comfort.])[Which mix should the laboratory try next?][
  #flow[mix seven \ ingredients][wait days \ or months][crush \ a sample][strength \ in MPa]
  We have #num(L, "rows_used") such tests, collected by I-Cheng Yeh.

  There is no true function to ask, and the next row takes weeks.
]

#question(minutes: 5, notes: [
  A title above the header. 1.200 may be twelve hundred. −999 is a code for a gap. The last row is a
  total. The commission is computed from the price.
])[find five traps][
  #align(center, text(25pt, table(
    columns: 4,
    align: right,
    table.cell(colspan: 4, align: left)[Sales, spring],
    [house], [area], [commission], [price],
    [1], [1.200], [9,3], [310],
    [2], [−999], [7,5], [250],
    [Total], [], [16,8], [560],
  )))
  We want to predict the price.
]

#slide(minutes: 3, notes: [The reader says what it decided, and stops where it cannot decide. A leaked column gives a superb score and a useless model.])[The worst errors come before any model][
  #flow[find the \ table][give each \ column a role][name the \ wild rows][compare \ models]
  One decision is yours alone: *leave out whatever you will not know when you predict.*
]

#slide(minutes: 4, notes: [Every row is predicted once, by a model that never saw it.])[A fair test hides rows from the model][
  #beside(
    grid(columns: 5 * (62pt,), rows: 44pt, gutter: 6pt, ..range(25).map(i => grid.cell(
      fill: if calc.rem(i, 6) == 0 { warm } else { accent.lighten(70%) },
    )[])),
    [
      #text(warm)[Hide] each fold in turn, and fit $hat(f)_(-i)$ to the #text(accent)[rest].
      $ "RMSE"^2 = 1 / n sum_i (y_i - hat(f)_(-i)(x_i))^2 $
      This is honest only if $hat(f)_(-i)$ knows nothing of row $i$.
    ],
  )
]

#slide(minutes: 3, notes: [The choice among many inputs is the worst case: selected on all rows, pure noise can look predictive.])[Leak 1: preparation][
  The median that fills a gap is _learnt_. So are the list of categories and the choice of inputs.
  #flow[split][prepare on the \ training rows][fit][apply both to the \ hidden rows]
  Prepare before you split, and the hidden rows have helped.
]

#question(minutes: 3, notes: [Random folds give the lower error, because they ask an easier question.])[leak 2, relatives][
  The laboratory pours one mix, and crushes samples of it at several ages.

  We deal either single rows or whole mixes into the folds.

  Which gives the lower error? Which should we report?
]

#slide(minutes: 4, notes: [In the students' own loop this is one line. Ask for the relatives in their tables: a firm's years, a patient's visits.])[Split as you will predict][
  The #num(L, "rows_used") rows are only #num(L, "groups") mixes. With random folds,
  #percent(L, "mix_seen") of the hidden rows have their own mix in training.
  #align(center, table(
    columns: 2,
    align: (left, right),
    [The question], [RMSE of boosting],
    [a new age of a known mix], num(L, "leak_rmse", at: 0),
    [a new mix], num(L, "leak_rmse", at: 1),
  ))
]

#question(minutes: 2, notes: [Nearly half, and several models are close to each other.])[how much is there to gain?][
  Nine models meet, from a straight line to a forest.

  How much of the line's error will the best remove? A tenth? Half?
]

#figure-slide(L, "own_data_comparison", minutes: 4, notes: [Where the folds cannot rank two models, choose on other grounds. If nothing beats the line, use the line.])[Which model?][
  RMSE in MPa: linear #num(L, "rmse", at: 0), boosting #num(L, "rmse", at: 2), Gaussian process
  #num(L, "rmse", at: 3), soft forest #num(L, "rmse", at: 7).
]

#slide(minutes: 4, notes: [A hard row is hard for both, so pair them. Students code this standard error.])[Is the winner really better?][
  Compare the errors $a$ and $b$ row by row: $d_i = a_i^2 - b_i^2$.

  Rows of one group err together. So sum within each group $G$ first:
  $ "Var"(macron(d)) approx 1 / n^2 sum_G (sum_(i in G) (d_i - macron(d)))^2 $
  A lead under two standard errors decides nothing.
]

#figure-slide(L, "own_data_calibration", minutes: 4, notes: [On the right, look for a bend, a fan, or a few far rows. Those are often typing errors.])[An interval is a promise: count][
  Inside the 95% interval: soft forest #percent(L, "coverage", at: 2), Gaussian process
  #percent(L, "coverage", at: 0), active GP #percent(L, "coverage", at: 3).
]

#slide(minutes: 3, notes: [The model hides rows to set its band, so the leak can happen inside fit. The Gaussian process also adds a random effect for each group.])[Relatives fool the model too][
  Simulate 60 firms over ten years, each with its own luck $u_g$:
  $ y = x_1 + x_3 + u_g + epsilon $
  #align(center, table(
    columns: 2,
    align: (left, right),
    [The forest], [New firms in its 95% interval],
    [`fit(X, y)`], percent(L, "panel_coverage", at: 0),
    [`fit(X, y, groups=firm)`], percent(L, "panel_coverage", at: 1),
  ))
]

#slide(minutes: 4, notes: [This is conformal prediction. It holds on average over all rows, not in each region.])[An interval for any model][
  Suppose that $n$ hidden errors and a new one could come in any order.

  Then the new one is below the $m$-th smallest with probability
  $ m / (n + 1) $
  For 90%, take $m = ceil(0.9 (n + 1))$, and that error as the half-width.
]

#figure-slide(L, "own_data_subspace", minutes: 3, notes: [The ingredients move together, so the data cannot say which deserves the credit.])[What drives the strength?][
  These describe the model, not causes.
]

#question(minutes: 3, notes: [Yes. An activity score is a mean squared slope, and the curve is steep where most rows lie.])[the same rows, another ranking?][
  #beside(
    sketch((1, 365), (0, 6.2), (calc.ln, accent), labels: ([age], $y$)),
    [
      Concrete gains most of its strength in the first weeks.

      Would log(age) change which input leads?
    ],
  )
]

#figure-slide(L, "own_data_coordinates", minutes: 3, notes: [This is lesson 03's trap on a real table. Scrambling a column asks the same question in any coordinates.])[The ranking depends on the coordinates][
  The share of age falls from #percent(L, "age_share", at: 0) to #percent(L, "age_share", at: 1).
]

#slide(minutes: 3, notes: [No test so far speaks for that point.])[Every input in range, and yet unlike any row][
  #beside(
    sketch((0, 1), (0, 1), labels: ($x_1$, $x_2$), marks: range(40).map(i => (0.05 + i / 44, 0.88 - i / 52 + 0.09 * calc.sin(i * i), text(accent)[•])) + ((0.85, 0.85, text(40pt, warm)[×]),)),
    [
      The ingredients must fill one cubic metre, so the rows lie along a band.

      An optimiser is drawn to places where the model errs in its favour.
    ],
  )
]

#slide(minutes: 3, notes: [Categories, dates and the age stay as they are: waiting longer is not a recipe.])[So design in small steps][
  Start from a measured row $x^0$, and allow a step of $rho$ standard deviations:
  $ max_x log p(y^* | x) quad "subject to" quad abs(x_j - x_j^0) <= rho sigma_j $
  Then ask models that took no part in the search for a second opinion.
]

#figure-slide(L, "own_data_design", minutes: 4, notes: [Where the opinions differ, only the laboratory can decide.])[A stronger mix, near the data][
  From #num(L, "start_value") MPa we ask for #num(L, "wanted"). Second opinions at
  $rho$ = #num(L, "step", digits: 2):
  #num(L, "second_opinions", at: 0) and #num(L, "second_opinions", at: 1).
]

#slide(minutes: 5, notes: [Let students start the run now. The report opens with a plain summary for a colleague.])[Now your table][
  ```sh
  python run_all.py --only 08 --data houses.xlsx \
      --target price --group street
  ```
  Read first what was done to the file. Then read the scores.
]

#slide(minutes: 3, notes: [Ask who found a leak in their own table.])[In practice][
  - Whatever is learnt is learnt inside the fold. Related rows share a fold.
  - Run a linear model and a strong standard one beside your favourite.
  - A ranking of inputs can depend on their coordinates.
  - Count how often an interval keeps its promise.
  - Design in small steps, get a second opinion, and then measure.
]

#references[
  - I-Cheng Yeh, _Concrete Compressive Strength_ (1998), UCI Machine Learning Repository,
    doi:10.24432/C5PK67. CC BY 4.0.
  - Paul Constantine and Paul Diaz, _Global sensitivity metrics from active subspaces_ (2017).
  - scikit-learn User Guide, _Common pitfalls and recommended practices_.
  - Anastasios Angelopoulos and Stephen Bates, _A Gentle Introduction to Conformal Prediction and
    Distribution-Free Uncertainty Quantification_, arXiv:2107.07511.
]

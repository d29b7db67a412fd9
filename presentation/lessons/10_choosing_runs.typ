#import "../theme.typ": *
#import "../diagrams.typ": *
#let L = lesson("10_choosing_runs")

#opening(L)[Choosing runs][Where should the next run go?]

#figure-slide(L, "runs_branin", minutes: 3, notes: [
  The class sees the picture, but the engineer does not. Ask: fix all runs now, or look at some results first? Does it
  depend on whether she wants the whole surface or only its minimum?
])[You have 32 runs of this simulator][
  Where would you put them, if you could not see it?
]

#figure-slide(L, "runs_designs", across: (0.02, 0.657), minutes: 2, notes: [
  Why no grid? If an input does not matter, all runs along it are the same run. A Latin hypercube has one run in each of $n$
  slices of each input.
])[Fixed in advance: cover each input evenly][
  The ticks show the first input alone.
]

#figure-slide(L, "runs_designs", across: (0.343, 0.98), minutes: 2, notes: [
  Each new Sobol' point falls where the earlier ones left room, so the design can be extended later.
])[Better still: cover the inputs jointly][
  The ticks are as even, and the large holes are gone.
]

#question(minutes: 3, notes: [
  The average. A GP already knows that clumped runs repeat each other, and in seven inputs 32 points are far apart anyway.
  A Latin hypercube comes close only where the inputs hardly interact.
])[what is evenness worth?][
  From 32 runs we want the output's *average*, and a *surrogate*.

  Which gains more from an even design?

  Will a Latin hypercube do as well as Sobol' points?
]

#figure-slide(L, "runs_fixed_designs", minutes: 3, notes: [
  A Latin hypercube averages each input's own effect. That is most of the piston, but Branin's inputs interact.
])[Much for an average, little for a surrogate][
  On the piston, Sobol' points beat random ones by the factors #num(L, "average_gain", at: 1, digits: 2) and
  #num(L, "surrogate_gain", at: 1, digits: 2).
]

#slide(minutes: 3, notes: [
  The rest of the lecture is about the second box. The score is also called an acquisition function.
])[Let the surrogate choose][
  #flow(loop: [until the budget is spent])[fit a GP to \ the runs][score many \ candidates][run the \ best one]
  The score depends on the goal: accuracy everywhere, or a minimum.
]

#slide(minutes: 4, notes: [
  It is lesson 00's regression, with one regressor. Ask what is missing from the formula: the result.
])[Step 1: what will a run teach?][
  Let $S$ be the covariance of the GP's errors at the candidates.

  A run at $c$ reveals the error there. Regress the others on it, and this is left:
  $ S'_(i j) = S_(i j) - (S_(i c) S_(c j)) / S_(c c) $
  *We know this before we make the run.*
]

#slide(minutes: 3, notes: [
  A good run is uncertain, and also correlated with many other uncertain points.
])[Step 2: two scores][
  The *largest variance* runs where we know least:
  $ "score"(c) = S_(c c) $
  The *integrated variance* runs where we learn most, over all $m$ candidates:
  $ "score"(c) = 1/m sum_i S_(i c)^2 / S_(c c) $
]

#slide(minutes: 4, notes: [
  Students write the update and the score. The notebook checks the pretended runs against real ones.
])[Build it: a whole batch, with no result][
  ```python
  for _ in range(size):
      c = ((S**2).mean(axis=0) / S.diagonal()).argmax()
      chosen.append(c)
      S = S - np.outer(S[c], S[c]) / S[c, c]
  ```
  Choose a run, pretend to have made it, and choose again.
]

#question(minutes: 3, notes: [
  On the edge, where a point has neighbours on one side only. And the top scores are all neighbours of each other.
])[two shortcuts][
  We add 16 runs to 16 Sobol' points.

  + Where does the largest variance put them?
  + What if we skip the pretending, and take the 16 best scores at once?
]

#figure-slide(L, "runs_boundary", minutes: 2, notes: [
  With more inputs it gets worse: nearly all of a box lies near some face.
])[The largest variance crowds the boundary][
  Half of what a run there teaches concerns inputs that we never use.
]

#figure-slide(L, "runs_batch", minutes: 2, notes: [
  This is the usual mistake on a cluster.
])[A batch needs the update][
  The top scores ask the same question many times.
]

#figure-slide(L, "runs_for_accuracy", minutes: 4, notes: [
  Branin is steep on its edge, so there the boundary is a lucky place. Gains are modest, because results enter $S$ only through
  the length scale. This adaptive design is just a well-spaced one.
])[Integrated variance is the steadier rule][
  On the hill, the largest variance has #num(L, "on_hill", at: 0, digits: 2) times the error of a fixed design.
]

#question(minutes: 3, notes: [
  B. A will hardly beat the record, and a bad result at B costs nothing, since we keep the record. By the coming formula, A is worth
  about 0.1 and B about 0.4.
])[now we want a minimum][
  The best result so far is 0. You have one more run.

  - At A, the GP predicts $-0.1$, with a std of $0.05$.
  - At B, it predicts $+1$, with a std of $2$.

  Which do you run?
]

#slide(minutes: 3, notes: [
  Students of finance will recognise a put option struck at the record.
])[Step 1: only the good side counts][
  #beside(
    sketch((-3, 3), (0, 1), (u => 0.8 * calc.exp(-u * u / 2), accent), (u => calc.max(-0.6 - u, 0) / 2.5, warm), labels: ($y$, []), marks: (
      (-1.5, 0.95, text(warm)[gain]),
      (1.9, 0.6, text(accent)[density]),
      (-0.6, -0.1, $y_min$),
    )),
    [
      The result is $y = hat(f) + sigma u$, with $u$ standard normal.

      With the gap $g = y_min - hat(f)$, the record improves by
      $ max(g - sigma u, 0) $
    ],
  )
]

#slide(minutes: 4, notes: [
  As $sigma$ goes to zero it becomes the positive part of the gap, so no run is worth repeating.
])[Step 2: take its expectation][
  Since $phi'(u) = -u thin phi(u)$,
  $ "EI" = integral_(-oo)^(g \/ sigma) (g - sigma u) thin phi(u) dif u = g thin Phi(g / sigma) + sigma thin phi(g / sigma) $
  The *expected improvement* rises with a low mean, and with a wide band.
]

#figure-slide(L, "runs_expected_improvement", minutes: 4, notes: [
  Step through the notebook's slider. The peak is neither at the lowest mean nor at the widest band. Watch the lower axis collapse.
])[Run where the expected improvement peaks][
  After #num(L, "forrester_runs") runs the record is #num(L, "forrester_best", at: 1, digits: 6), at $x$ =
  #num(L, "forrester_best", at: 0, digits: 3).
]

#question(minutes: 2, notes: [
  Most will put expected improvement first. On Branin the local optimiser wins, since all three valleys are equally deep.
])[rank them on Branin][
  From 8 Sobol' points, with 32 runs in all:

  - more Sobol' points
  - always the GP's lowest mean
  - expected improvement
  - a local optimiser, started from the best run
]

#figure-slide(L, "runs_for_a_minimum", minutes: 3, notes: [
  Lines are medians, and bands the middle half. Every run spent on the other two valleys is wasted here.
])[If any valley will do, go straight downhill][
  The gap ends at #num(L, "final_gaps", at: 2, digits: 1) for expected improvement, and at
  #num(L, "final_gaps", at: 3, digits: 1) for the local optimiser.
]

#slide(minutes: 3, notes: [
  Sixteen runs each; the first three start from three random ones. Expected improvement leaves the shallow valley because its band elsewhere still dips below the record.
  Eight Sobol' points before the local optimiser do as well, but we had to choose that split.
])[Exploring pays when the valleys differ][
  #beside(
    sketch((0, 1), (-7, 16), (x => calc.pow(6 * x - 2, 2) * calc.sin(12 * x - 4), accent), width: 360),
    table(
      columns: 2,
      align: (left, right),
      [Search], [Finds the \ deep floor],
      [lowest mean], percent(L, "deep_valley", at: 0),
      [local optimiser], percent(L, "deep_valley", at: 1),
      [expected improvement], percent(L, "deep_valley", at: 2),
      [Sobol', then local], percent(L, "deep_valley", at: 3),
    ),
  )
]

#question(minutes: 3, notes: [
  Sobol' points. Until a run falls in, a search does just what it would on the plain bowl, so one search tests every place of the well.
])[break it][
  #beside(
    sketch((0, 1), (-0.35, 0.45), (x => calc.pow(x - 0.35, 2) - if calc.abs(x - 0.8) < 0.05 { 0.5 } else { 0 }, accent)),
    [
      A smooth bowl hides a narrow well.

      Which finds it more often: expected improvement, or Sobol' points?
    ],
  )
]

#figure-slide(L, "runs_hidden_well", minutes: 5, notes: [
  The GP learns a bowl, its band closes, and the search stops looking, so it never learns that it is wrong. A safe cure does not consult
  the GP: make every second run the next Sobol' point.
])[The adaptive design loses to the fixed one][
  Sobol' points find #percent(L, "found", at: 0) of the wells, expected improvement #percent(L, "found", at: 1), and the two in turn
  #percent(L, "found", at: 2).
]

#slide(minutes: 3, notes: [
  The library also weights the integrated variance by its own error and by how much the function bends. Homework: a batch for a minimum.
])[In practice][
  + Start with Sobol' points, and keep some for later.
  + For accuracy, use integrated variance, updated within a batch.
  + Among unequal valleys, explore before you go downhill.
  + Chosen runs are no random sample. Test on fresh points.

  #v(12pt)
  ```python
  X = space_filling(inputs, 16)
  more = next_runs(model, inputs, n=4, goal="minimum")
  ```
]

#references[
  - M. D. McKay, R. J. Beckman and W. J. Conover, _A comparison of three methods for selecting values of input variables in the
    analysis of output from a computer code_, 1979
  - J. Sacks, W. J. Welch, T. J. Mitchell and H. P. Wynn, _Design and analysis of computer experiments_, 1989
  - D. R. Jones, M. Schonlau and W. J. Welch, _Efficient global optimization of expensive black-box functions_, 1998
  - D. Ginsbourger, R. Le Riche and L. Carraro, _Kriging is well-suited to parallelize optimization_, 2010
]

#import "../theme.typ": *
#import "../diagrams.typ": *
#let L = lesson("03_borehole_deep_vs_linear")

#opening(L)[Borehole: deep against linear][Which should I use?]

#slide(minutes: 4, notes: [
  If waste lies between the layers, this flow decides how fast it can spread. Pretend that one
  evaluation takes an hour.
])[How much water flows through the hole?][
  #canvas(820, 330, {
    for (y, h, shade) in ((70, 80, accent.lighten(75%)), (175, 130, luma(220)), (280, 80, accent.lighten(75%))) {
      put((410, y), rect(width: 800pt, height: h * 1pt, fill: shade))
    }
    put((410, 165), rect(width: 50pt, height: 270pt, fill: white, stroke: 2pt))
    arrow((410, 90), (410, 265), colour: warm)
    arrow((520, 70), (445, 70), colour: warm)
    arrow((300, 70), (375, 70), colour: warm)
    put((140, 70), [upper layer: $T_u, H_u$])
    put((140, 280), [lower layer: $T_l, H_l$])
    put((140, 175), [tight rock])
    put((625, 175), [radius $r_w$, length $L$, \ conductivity $K_w$])
    put((670, 70), [felt as far as $r$])
  })
]

#slide(minutes: 3, notes: [
  $T$ is how easily a layer carries water, and $H$ its head. The formula is cheap, so we can test
  every surrogate against the truth.
])[Eight uncertain inputs][
  $
    f = (2 pi T_u (H_u - H_l)) / (ln(r\/r_w) (1 + (2 L T_u) / (ln(r\/r_w) r_w^2 K_w) + T_u / T_l))
  $
  $r_w$ is normal, $r$ log-normal, and the other six are uniform.

  Guessing the mean flow of #num(L, "mean_flow") leaves an RMSE of #num(L, "constant_rmse").
]

#slide(minutes: 3, notes: [
  We follow Scheidegger's notebook exactly. CDF values put eight units on one scale, which seems harmless.
])[The published contest][
  Each input becomes its CDF value $xi in [0, 1]$. There are 500 points.
  #flow[*Linear*][finite \ differences][$z = U^top xi$][cubic link]
  #flow[*Deep*][values \ alone][$z = h(xi)$][network, by Adam]
]

#question(minutes: 3, notes: [Collect two votes. At the published seed, deep wins the first and linear the second.])[who wins?][
  The deep coordinate may be curved. The linear one may not.

  Which method has the lower error at $d = 1$?

  And at $d = 4$?
]

#figure-slide(L, "borehole_deep_vs_linear", minutes: 3, notes: [
  At seed 0 the linear errors match the published ones to every digit, and the curves cross. Other
  seeds can move the crossing.
])[The replication][
  At $d = 1$: deep #num(L, "recipe_rmse", at: 0), linear #num(L, "linear_rmse", at: 0).
  At $d = 2$: deep #num(L, "recipe_rmse", at: 1), linear #num(L, "linear_rmse", at: 1).
]

#question(minutes: 5, notes: [
  Give pairs three minutes. The linear curve stalls. The deep curve is flat. Only
  one method had gradients. The rest of the lecture takes them in turn.
])[referee this figure][
  #picture(L, "borehole_deep_vs_linear", height: 320pt)
  Name three things that should bother you.
]

#question(minutes: 2, notes: [A mean of 500 terms should move by a few percent. Here it moves by orders of magnitude.])[how stable is $C$?][
  We estimate $C$ from 500 points, thirty times over.

  By what factor does the largest $lambda_1$ exceed the smallest?
]

#figure-slide(L, "borehole_spectra", minutes: 3, notes: [
  The same points and the same borehole in both panels. Only the coordinates differ.
])[Thirty samples, two systems of coordinates][
  The factor is #num(L, "cdf_swing", digits: 2) on the left, and #num(L, "standard_swing") on the right.
]

#slide(minutes: 4, notes: [The CDF squeezes an endless tail into a short interval. The slope must explode there.])[Step 1: the slope of a normal input][
  #beside(
    sketch((0, 1), (-3.2, 3.2), (u => 4.91 * (calc.pow(u, 0.14) - calc.pow(1 - u, 0.14)) * 0.65, accent), labels: ($xi$, $t$)),
    [
      Write $r_w = mu + sigma t$, so that $xi = Phi(t)$. With the normal density $phi$,
      $ (partial r_w) / (partial xi) = sigma / (phi(t)) $
      At both ends of $[0, 1]$ it grows without limit.
    ],
  )
]

#slide(minutes: 4, notes: [
  More data only finds more extreme points. A warning light: the share of the trace that comes from
  the largest single term.
])[Step 2: its mean square is infinite][
  $ EE[((partial r_w) / (partial xi))^2] = integral sigma^2 / phi(t)^2 phi(t) dif t = sigma^2 integral (dif t) / (phi(t)) = oo $
  *In CDF coordinates, $C$ does not exist.*

  The most extreme point rules the sample mean, and drags $u_1$ along.
]

#slide(minutes: 3, notes: [If the bottleneck set the error, widening it would help. It barely does.])[Why is the deep curve flat?][
  - The *coordinates?* The network must imitate their infinite slopes.
  - The *optimiser?* Adam may stop far from the minimum.
  - The *penalty?* It may hold the weights too small.

  Our own network has no penalty, which leaves two suspects.
]

#question(minutes: 4, notes: [
  All four. With one change at a time from the recipe, we could not tell whether the effect of one
  depends on the other.
])[design the experiment][
  #align(center, table(
    columns: 3,
    [], [CDF values], [standardised],
    [Adam], [the recipe], [?],
    [Levenberg–Marquardt], [?], [?],
  ))
  Which cells must we run? Which change will matter more?
]

#figure-slide(L, "borehole_ablation", minutes: 5, notes: [
  Whoever quotes the step from one corner to the other as the gain of a solver hides a change of coordinates.
])[Neither is enough alone][
  In the library, from #num(L, "ablation_library", at: (0, 0)) to
  #num(L, "ablation_library", at: (0, 1), digits: 2) by coordinates,
  #num(L, "ablation_library", at: (1, 0)) by solver, and
  #num(L, "ablation_library", at: (1, 1), digits: 2) by both.
]

#slide(minutes: 3, notes: [Three weeks of computing stood against a year.])[Count evaluations, not points][
  A point with central differences costs $2 D + 1$ = #num(L, "cost_of_a_point") evaluations.
  #align(center, table(
    columns: 3,
    align: (left, right, right),
    [], [Evaluations], [Days, at an hour each],
    [Deep], num(L, "deep_cost"), pretty(value(L, "deep_cost") / 24, digits: 2),
    [Linear], num(L, "linear_cost"), pretty(value(L, "linear_cost") / 24),
  ))
]

#question(minutes: 3, notes: [
  Wait for someone to ask why we reduce eight inputs at all. The outsider is lesson 00's Gaussian process.
])[a fair rematch][
  Standardised inputs, good solvers, and 500 evaluations each.

  Do the curves still cross?

  And which third method would an expert invite?
]

#figure-slide(L, "borehole_repaired", minutes: 4, notes: [
  The published deep curve now lies at the top. The linear error falls with each direction, as its spectrum promised.
])[Repaired: 500 evaluations each][
  At $d = 1$: deep #num(L, "repaired_deep", at: 0, digits: 2),
  linear #num(L, "repaired_gradient_free", at: 0).
  A GP on all inputs: #num(L, "repaired_gp", at: 0, digits: 2).
]

#figure-slide(L, "borehole_learning_curves", minutes: 4, notes: [
  The linear floor comes from the dropped directions and the cubic link, and no data lowers it. The
  GPs stop early because they cost $n^3$.
])[What more evaluations buy][
  Linear ($d = 4$) levels off at #num(L, "last_gradient_free", digits: 2).
  Deep ($d = 1$) reaches #num(L, "last_deep", digits: 2), the textbook GP
  #num(L, "last_gp", digits: 2).
]

#question(minutes: 3, notes: [
  Yes: plot the flow against its own prediction. Any accurate model gives such an index.
])[but the deep model gives a picture][
  It draws all eight inputs as one thin curve.

  Could the Gaussian process draw the same picture?
]

#figure-slide(L, "borehole_coordinates", minutes: 4, notes: [
  A weighted sum could have failed, so only the left panel is a finding. Measure the hole's radius
  first, and do not pay for a survey of the transmissivities.
])[A deep coordinate is the output relabelled][
  Our network errs by #num(L, "bottleneck_rmse", digits: 2) with its bottleneck, and by
  #num(L, "no_bottleneck_rmse", digits: 2) without.
]

#slide(minutes: 4, notes: [The crossing told us about the recipe, and little about the borehole.])[In practice][
  + *Standardise, and look at the linear spectrum first.* \
    It is cheap, it can be read, and it needs no gradients.
  + *With few inputs and few runs, use a Gaussian process.* \
    Always keep it as the baseline.
  + *With many inputs or many runs, go deep,* with a second-order solver. \
    Choose it for its accuracy, not for its coordinate.
]

#references[
  - S. Scheidegger, _Deep Learning for Solving and Estimating Dynamic Models in Economics and
    Finance_, lecture 14, notebooks 09 and 10
  - R. Tripathy and I. Bilionis, _Deep UQ_, J. Comput. Phys. 375 (2018), 565–588
  - Harper and Gupta (1983): the borehole model and its input distributions
  - J. Hokanson and P. Constantine, doi:10.1137/17M1117690: the gradient-free linear fit
]

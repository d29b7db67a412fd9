#import "../theme.typ": *
#import "../diagrams.typ": *
#let L = lesson("02_deep_active_subspaces")

#opening(L)[Deep active subspaces][What if the direction is curved?]

#slide(minutes: 4, notes: [
  Let the class say what the one number is. Then ask for a weighted sum of the knobs that measures
  it. There is none.
])[Twenty knobs steer a beam][
  #beside(
    canvas(340, 320, {
      for (r, shade) in ((150, 88%), (110, 70%), (70, 45%), (30, 0%)) {
        disc((170, 160), radius: r, colour: accent.lighten(shade))
      }
      arrow((170, 160), (262, 88), colour: black)
      disc((268, 83), radius: 10, colour: warm)
      put((196, 108), $rho$)
    }),
    [
      Together they move the beam sideways by $t_1$, and upward by $t_2$.

      The yield depends on one number, how far the beam is off:
      $ f = e^(-rho^2), quad rho^2 = t_1^2 + t_2^2 $
      Here $t_j = w_j^top x$, and $x$ is standard normal.
    ],
  )
]

#slide(minutes: 4, notes: [
  Do the two Gaussian integrals at the board: $5^(-3\/2)$ and $5^(-1\/2)$. Symmetry makes the two
  eigenvalues equal.
])[What does lesson 01 say?][
  The gradient always lies in the plane of $w_1$ and $w_2$:
  $ nabla f = -2 f dot (t_1 w_1 + t_2 w_2) $
  So 18 eigenvalues of $C$ are zero. The other two are
  $ lambda_1 = lambda_2 = 4 thin EE[t_1^2 e^(-2 t_1^2)] thin EE[e^(-2 t_2^2)] = 4 / 25 $
]

#question(minutes: 3, notes: [
  A filled bell. At each $z_1$ the other coordinate takes $y$ anywhere from zero up to the bell.
])[sketch the summary plot][
  Keep one linear coordinate $z_1$, and plot $y$ against it.

  What do you see? How good can the best link be?
]

#figure-slide(L, "radial_linear_view", across: (0.32, 1), minutes: 3, notes: [
  The best link leaves $1\/5 - 1\/(3 sqrt(5))$, over half of the variance. On the right: the level sets are rings.
])[No direction is a good one][
  One linear coordinate leaves an MSE of #num(L, "linear_mse", digits: 2), out of a variance of
  #num(L, "variance", digits: 2).
]

#slide(minutes: 4, notes: [
  All that the link learns about $x$ must pass through the marked unit. Both halves are trained
  together, on values alone.
])[Let the coordinate bend][
  #network((8, 5, 1, 5, 1), ([inputs $x$], [encoder $h$], [bottleneck $z$], [link $g$], $hat(f)$), marked: 2)
  A network $h$ takes the place of $U^top x$: $quad hat(f)(x) = g(h(x))$.
]

#slide(minutes: 3, notes: [
  The bowl is what the encoder needs to build $t_1^2$. The last layer of each half has no Swish.
])[Sums of ramps can bend][
  #let swish(t) = t / (1 + calc.exp(-t))
  #beside(
    sketch((-4, 4), (-0.4, 4), (swish, accent), (t => swish(t) + swish(-t), warm), labels: ($t$, [])),
    [
      A layer is $a |-> "swish"(W a + b)$.
      $ #text(accent, $"swish"(t)$) = t / (1 + e^(-t)) $
      Two that face away from each other make a #text(warm)[bowl].
    ],
  )
]

#slide(minutes: 3, notes: [
  This replicates Scheidegger's experiment. It works. The rest of the hour asks why, and how to do better.
])[The published recipe][
  Minimise, by Adam, for 2,000 epochs:
  $ "MSE" + 10^(-5) norm(W)_1 + 10^(-4) norm(W)_2^2 $
  With one coordinate, the test MSE falls from #num(L, "linear_mse", digits: 2) to
  #num(L, "recipe_mse", digits: 2).

  Why does it take thousands of passes?
]

#slide(minutes: 3, notes: [
  The step must be small enough for the steep direction, and so it crawls along the flat one.
])[The loss is a narrow valley][
  #canvas(760, 250, {
    for s in (1, 0.72, 0.44, 0.18) {
      put((380, 125), ellipse(width: s * 740pt, height: s * 200pt, stroke: 1.5pt + luma(170)))
    }
    wire(..range(12).map(i => (80 + 14 * i, 125 + calc.pow(-0.88, i) * 48)), stroke: 3pt + warm)
    arrow((80, 173), (374, 127), colour: accent)
    disc((380, 125), radius: 5, colour: black)
    put((80, 28), text(warm)[gradient steps])
    put((380, 244), text(accent)[a step that knows the shape])
  })
  Our loss is a sum of squares, and that tells us the valley's shape.
]

#slide(minutes: 4, notes: [
  Torch gives $J$. It has one row for each point, and one column for each weight.
])[A better step, 1: make the model linear][
  Put all weights in $theta$, and the residuals $y_i - hat(f)(x_i)$ in $e$.

  With the Jacobian $J_(i p) = partial hat(f)(x_i) \/ partial theta_p$, a small step $v$ leaves
  $ e(theta + v) approx e - J v $
  Choosing $v$ is now a linear regression.
]

#slide(minutes: 4, notes: [
  Ask for the two limits. No damping: least squares. Large damping: a short gradient step.
  A step costs $n P^2$ for $P$ weights, so keep the network small.
])[A better step, 2: stay where that holds][
  $ min_v norm(e - J v)^2 + mu norm(v)^2 quad ==> quad (J^top J + mu I) v = J^top e $
  #flow(loop: [*Levenberg–Marquardt*])[solve for $v$][did the \ loss fall?][yes: step, and shrink $mu$ \ no: stay, and raise $mu$]
]

#question(minutes: 3, notes: [Take a vote. A few tens are enough, though each costs several epochs.])[how many steps?][
  Both optimisers get the same network and the same starts.

  How many such steps match 500 epochs of Adam?

  5, 50, or 500?
]

#figure-slide(L, "radial_training", minutes: 3, notes: [
  This is the students' own loop. The start matters to both, so train a few and keep the best.
])[One network, two optimisers][
  Bands run from the best start to the worst.
]

#slide(minutes: 4, notes: [
  Students write this step as homework. One trial at $t = 0.1$ gives $b$, with no second derivatives.
])[The valley curves, so bend the step][
  Along $v$, the predictions are
  $ hat(f)(theta + t v) approx hat(f)(theta) + t thin J v + t^2 b $
  A second solve finds the correction $c$ that cancels the bend $b$:
  $ (J^top J + mu I) c = -J^top b $
  Then step by $v + c$.
]

#slide(minutes: 3, notes: [
  For normal inputs, Stein's lemma makes $EE[(y - macron(y)) x x^top]$ the mean Hessian. Its leading
  eigenvectors start the projection.
])[Two more things that the library adds][
  #flow[$x$][*linear* \ projection][small \ encoder][$z$][link]
  - The projection starts along the directions in which $y$ curves most.
  - Held-out rows choose its width, the best start, and the penalty.
]

#question(minutes: 3, notes: [Most will expect a loss. There is none to speak of.])[what is the bottleneck worth?][
  We widen the single unit $z$ to six units, and change nothing else.

  How much accuracy do we lose?
]

#figure-slide(L, "radial_ablation", minutes: 4, notes: [
  Read from the top: one change at a time. Each dot is a start, and a stuck one would lie far to the right.
])[The optimiser makes the gain, not the bottleneck][
  The best start errs by #num(L, "best", at: "bent", digits: 2) with one coordinate, and by
  #num(L, "best", at: "wide", digits: 2) with no bottleneck.
]

#figure-slide(L, "radial_coordinate", minutes: 3, notes: [
  Cover the right panel first, and let the class admire the left. Then uncover it.
])[Has it discovered the radius?][
  Any accurate model orders the points by $y$, and so by the radius.
]

#slide(minutes: 4, notes: [
  A bottleneck says something only if what comes before it is restricted, so that it could have failed.
])[Every function has one curved coordinate][
  Take $h = f$, and the identity as the link. So $d = 1$ says nothing about $f$.

  For any invertible $psi$, the pair $psi compose h$ and $g compose psi^(-1)$ predicts the same.
  With a monotone link, *$z$ is $y$ relabelled*.

  The _linear_ projection is a finding. It meets the true plane to
  #num(L, "plane_distance", digits: 2).
]

#figure-slide(L, "radial_curvature", minutes: 3, notes: [
  Point to the dashed line: a second linear coordinate removes most of the error too.
])[When does it pay? With curvature][
  On $tanh((t_1 + kappa (t_2^2 - 1)) \/ 2)$, at $kappa = 1$ and $d = 1$:
  linear #num(L, "bent_linear", digits: 2), deep #num(L, "bent_deep", digits: 2).
]

#figure-slide(L, "radial_inputs", minutes: 4, notes: [
  The idle directions mix all inputs, so no length scale can switch them off. A plane takes only
  about $2 D$ numbers. Lesson 09 gives the Gaussian process a subspace too.
])[Against many inputs, any subspace helps][
  With #num(L, "most_inputs") inputs: textbook GP #num(L, "wide_gp", digits: 2),
  linear #num(L, "wide_linear", digits: 2), deep #num(L, "wide_deep", digits: 2).
]

#slide(minutes: 3, notes: [Next time, the two methods meet on a model from engineering.])[In practice][
  - Equal eigenvalues can hide one curved coordinate.
  - For a small network and a squared loss, take second-order steps.
  - Fit the same network with no bottleneck before you read meaning into $z$.
  - A linear projection reveals structure, and protects against many inputs.
]

#references[
  - R. Tripathy and I. Bilionis, _Deep UQ_, J. Comput. Phys. 375 (2018), 565–588
  - S. Scheidegger, _Deep Learning for Solving and Estimating Dynamic Models in Economics and
    Finance_, lecture 14, notebooks 09 and 10
  - M. Transtrum and J. Sethna, _Improvements to the Levenberg-Marquardt algorithm for nonlinear
    least-squares minimization_, arXiv:1201.5885 (2012)
]

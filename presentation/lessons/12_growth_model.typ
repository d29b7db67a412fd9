#import "../theme.typ": *
#import "../diagrams.typ": *
#let L = lesson("12_growth_model")

#opening(L)[A growth model][Can a surrogate solve a dynamic model?]

#slide(minutes: 4, notes: [
  Think of corn, which can be eaten or planted. For engineers, capital is the state and saving is the control.
  A prime always means next year.
])[How much should an economy save?][
  #flow(loop: [next year])[*capital* $k$][*output* \ $y = k^alpha$][*consume* $c$, \ save the rest][new capital \ $k' = y - c$]
  A prime means "next year", and $alpha = 0.36$. Consuming $c_t$ in year $t$ gives the *utility* $ln c_t$. With the
  *discount factor* $beta = 0.95$, a planner maximises
  $ ln c_0 + beta ln c_1 + beta^2 ln c_2 + dots $
]

#slide(minutes: 3, notes: [
  Whatever she saves, she faces the same problem next year. That turns an infinite sequence of choices
  into one choice, at the price of an unknown function.
])[The Bellman equation leaves only one choice][
  The *value function* $V(k)$ is the largest discounted sum of utilities that can be reached from the capital $k$.
  $ V(k) = max_(k') thick underbrace(ln(k^alpha - k'), "this year") + underbrace(beta V(k'), "all later years") $
  The choice depends only on $k$, the *state variable*. The best $k'$ for each $k$ is the *policy function*.

  The unknown $V$ appears on both sides. Our surrogate will approximate it.
]

#slide(minutes: 4, notes: [
  Do this at the board. Consumption and saving are both multiples of $k^alpha$, which gives the equation for
  $B$. That equation returns when we ask how fast the iteration converges.
])[This model can be solved on paper][
  + Guess $V(k) = A + B ln k$, with unknown constants $A$ and $B$.
  + Set the derivative with respect to $k'$ to zero:
    $ 1 / (y - k') = (beta B) / k' quad ==> quad k' = (beta B) / (1 + beta B) y $
  + Substitute this $k'$, and match the terms in $ln k$ on both sides:
    $ B = alpha + alpha beta B quad ==> quad k' = alpha beta k^alpha $
]

#figure-slide(L, "growth_exact", minutes: 2, notes: [
  After almost any change to the model, no guess works. We keep this solution to test our methods.
])[We shall test our methods on this exact solution][
  An economy that starts poor climbs the staircase on the right. It approaches the *steady state*, where $k' = k$.
]

#slide(minutes: 4, notes: [
  The guess enters the objective multiplied by $beta$, and so does its error. Point out that
  the surrogate is trained on its own predictions. Exercise 1 writes the objective.
])[Build it: fitted value iteration][
  + Choose $n$ capitals $k_i$, the *nodes*, and start with the values $v_i = 0$.
  + *Fit* a surrogate $hat(V)$ to the pairs $(k_i, v_i)$.
  + *Maximise* at each node: $v_i = max_(k') ln(k_i^alpha - k') + beta hat(V)(k')$.
  + Repeat steps 2 and 3, which make one *round*, until the values settle.

  If the fit is exact, each round multiplies the largest error by $beta$ or less. Such a map is called a *contraction*.
]

#question(minutes: 3, notes: [
  Straight lines have a slope that is constant and then jumps, so they do badly.
])[which surrogate is best?][
  At the best $k'$, the number $1 \/ c$ equals $beta$ times the _slope_ of $hat(V)$.

  Which surrogate gives the best policy from a dozen nodes?
  - Straight lines between the nodes
  - A Gaussian process (GP)
  - One polynomial through Chebyshev nodes
]

#figure-slide(L, "growth_nodes", minutes: 2, notes: [
  Rounding errors in its nearly singular kernel matrix slow the GP down. The polynomial also has no length scale to choose.
])[With one state variable, use the polynomial][
  #let error(i) = num(L, "node_errors", at: i, digits: 2)
  With #num(L, "most_nodes") nodes, the policy's largest relative error is #error(0) for straight lines, #error(1) for the GP
  and #error(2) for the Chebyshev polynomial.
]

#slide(minutes: 4, notes: [
  The weight $w_j$ is the polynomial that is 1 at node $j$ and 0 at the others. Exercise 2 solves the system.
  Ask how many rounds this will need.
])[Policy iteration counts all future years at once][
  The polynomial is a weighted sum of the values: $hat(V)(k) = sum_j w_j (k) v_j$.

  + *Improve the policy.* Maximise at each node $k_i$, to get the choice $k'_i$ and its utility $u_i = ln(k_i^alpha - k'_i)$.
  + *Evaluate the policy.* Following it for ever gives $v_i = u_i + beta hat(V)(k'_i)$. With the matrix $M_(i j) = w_j (k'_i)$, this is a linear system:
    $ v = u + beta M v quad ==> quad v = (I - beta M)^(-1) u $
  + Repeat both steps.
]

#figure-slide(L, "growth_policy_iteration", minutes: 3, notes: [
  Only the constant $A$ converges slowly, and a constant changes no choice. The error of $B$ shrinks by $alpha beta$, about a third, in each round.
])[Policy iteration finds the value far sooner][
  To bring the error in $V$ below 0.001, value iteration needs #num(L, "value_rounds", at: 0) rounds and policy iteration
  #num(L, "policy_rounds", at: 0). For the policy, they need #num(L, "value_rounds", at: 1) and #num(L, "policy_rounds", at: 1) rounds.
]

#question(minutes: 3, notes: [
  Most say no. But the maximiser looks for the place where the surrogate is too high. Show the notebook's slider.
])[can a wider search do harm?][
  So far we have confined $k'$ to the range of the nodes.

  The model requires only $0 < k' < y$, and the best $k'$ lies well inside the range of the nodes.

  What happens if the *maximiser*, our search for the best $k'$, may try all these _feasible_ values?
]

#figure-slide(L, "growth_exploit", minutes: 3, notes: [
  A test set in the grey range would show nothing. With one more node the polynomial underestimates $V$ outside, and
  the maximiser happens to stay inside.
])[Break it: the maximiser finds the surrogate's error][
  The polynomial is far too high beyond the grey range of the nodes, so the maximiser goes there. The false maxima become the next round's data.
]

#slide(minutes: 3, notes: [
  For straight lines the constant is 1, so the contraction survives. If a choice lies on the boundary, the limit has
  changed the answer, and the region must be widened.
])[The fit can magnify errors, so confine the choice][
  An error of $epsilon$ in the values can change $hat(V)(k) = sum_j w_j (k) v_j$ by $epsilon sum_j abs(w_j (k))$. The largest value of
  this sum is the *Lebesgue constant*.

  It is #num(L, "gain_inside", digits: 2) in the range of the nodes, and #num(L, "gain_outside", digits: 1) over all feasible $k'$.

  + *Confine* the choice to the region that the nodes cover.
  + *Check* that no final choice lies on the boundary of that region.
]

#slide(minutes: 4, notes: [
  The shares make the marginal products equal, which is exercise 3. Next year's output is then a constant times
  total saving to the power $alpha$, as with one sector.
])[Ten sectors give ten state variables][
  Sector $i$ has the capital $k_i$ and a fixed *productivity* $z_i$. Total output is #box[$Y = sum_i z_i k_i^alpha$]. The planner chooses the whole vector $k'$:
  $ V(k) = max_(k') thick ln c + beta V(k'), wide c = Y - sum_i k'_i $
  The exact solution saves $alpha beta Y$, and gives sector $i$ a fixed *share* $s_i$ of it, proportional to $z_i^(1 \/ (1 - alpha))$.
  Its value function depends on $Y$ alone.
]

#slide(minutes: 4, notes: [
  Draw the 13 nodes for two variables at the board, inside the 25 of the full grid. The terms that we leave out are
  products of many variables, which are usually tiny in a smooth function.
])[Smolyak's sparse grid needs few nodes][
  We rescale each $ln k_i$ to a variable $x_i$ in $[-1, 1]$. All combinations of five values would give $5^10$ nodes. Smolyak's grid
  of level 2 moves at most two of the #box[$N = 10$] variables away from zero, and has *#num(L, "states")* nodes.
  #align(center, table(
    columns: 3,
    align: left,
    [Nodes], [Terms of the polynomial], [Number],
    [the centre], [the constant], [1],
    [one $x_i$ is $plus.minus 1$ or $plus.minus 1 \/ sqrt(2)$], $x_i, thick x_i^2, thick x_i^3, thick x_i^4$, $4 N$,
    [$x_i$ and $x_j$ are each $plus.minus 1$], $x_i x_j, thick x_i^2 x_j, thick x_i x_j^2, thick x_i^2 x_j^2$, $2 N (N - 1)$,
  ))
]

#slide(minutes: 3, notes: [
  Perturbation is the usual method for large models. The other three start from its solution. Ask which of them the
  exact solution favours: $Y$ is a weighted sum of powers.
])[We compare four surrogates for $V$][
  - *Perturbation* is a Taylor expansion at the steady state. We imitate it by a quadratic in $x$ that is fitted very close to that state.
  - *Smolyak's polynomial* interpolates the values on the sparse grid.
  - A *quadratic* in $x$ is fitted to #num(L, "states") nodes that fill the box $-1 <= x_i <= 1$.
  - A *GP with a learned coordinate* (lesson 09) gets the same nodes. It learns a weighted sum of powers of the $k_i$, and uses that sum as an input.
]

#figure-slide(L, "growth_sectors", minutes: 2, notes: [
  The errors are measured against the exact policy, at 100 new states. Perturbation does well because all choices lie close to the steady state.
])[All four solve the ten-sector model well][
  Each mark is one solution, and the dotted line is 1%. The largest error is #percent(L, "sector_errors", at: "Smolyak", decimals: 3)
  for Smolyak's polynomial, and typically #percent(L, "sector_errors", at: "GP, learned coordinate", decimals: 3) for the GP.
]

#figure-slide(L, "growth_coordinate", minutes: 2, notes: [
  The marks are three fits, because an occasional fit misses $alpha$. A fair comparison needs a model without this form.
])[The GP recovers the formula for output][
  Its powers are close to $alpha$ = #num(L, "alpha", digits: 2), and its coordinate is linear in $Y$. This model is the best possible case for it.
]

#slide(minutes: 3, notes: [
  Now it matters which sectors hold the capital. Ask how they would judge a solution that they cannot compare with anything.
])[With adjustment costs there is no exact solution][
  Let $g_i = ln(k'_i \/ k_i)$ be the growth rate of sector $i$'s capital. Changing a sector's size now costs utility:
  $ V(k) = max_(k') thick ln c - phi.alt / 2 sum_i s_i g_i^2 + beta V(k') $
  The number $phi.alt$ = #num(L, "phi", digits: 1) sets the size of this *adjustment cost*, and the shares $s_i$ give large sectors more weight.

  How can we measure the error of a solution now?
]

#slide(minutes: 4, notes: [
  This is exercise 4. If the gain exceeded the loss, the planner should save more.
])[The Euler equation tests a policy][
  Take one sector without adjustment costs, and change the plan slightly.
  #flow[save one more unit: \ *lose* utility $1 \/ c$][next year it yields \ $alpha k'^(alpha - 1)$][consume that: \ *gain* $beta alpha k'^(alpha - 1) \/ c'$]
  Under the best policy the gain equals the loss. This is the *Euler equation*.

  The *Euler error* is the gain minus the loss, divided by $1 \/ c$. An error of 0.01 means that $c$ would have to change by about 1% to satisfy the equation.
]

#slide(minutes: 3, notes: [
  We need only the policy, applied twice.
])[Ten sectors have ten Euler equations][
  One more unit of $k'_i$ also raises this year's growth rate $g_i$ by $1 \/ k'_i$, and lowers next year's $g'_i$ by as much. Both change the adjustment cost:
  $ underbrace(1 / c + (phi.alt s_i g_i) / k'_i, "loss this year") = underbrace(beta ((alpha z_i k'_i^(alpha - 1)) / c' + (phi.alt s_i g'_i) / k'_i), "gain next year") $
  With $phi.alt = 0$ we know the true errors of our policies, and the Euler errors are within a factor of three of them.
]

#slide(minutes: 3, notes: [
  This is the usual way to use the grid in economics. Ask which of the five methods will have the smallest errors.
])[Smolyak's grid can also approximate the policy][
  + Guess $k'$ at each node of the grid.
  + For each sector, interpolate $ln k'_i$ by Smolyak's polynomial. This gives a policy for all states.
  + Compute its Euler errors at the nodes. Raise $k'_i$ a little where the gain exceeds the loss, and lower it elsewhere.
  + Repeat steps 2 and 3 until the errors at the nodes vanish.

  This needs no value function, and no maximisation.
]

#figure-slide(L, "growth_euler", minutes: 3, notes: [
  This smooth model does not need machine learning. Lesson 17 has a constraint and 200 state variables, where the grid would have 80,401 nodes.
])[On this smooth economy, Smolyak's grid wins][
  #let error(name) = num(L, "euler_errors", at: name, digits: 2)
  Used for the policy, it has a mean Euler error of #error("Smolyak, for the policy") at new states. The GP typically has
  #error("GP, learned coordinate"), and perturbation has #error("perturbation").
]

#slide(minutes: 3, notes: [Homework is exercise 3: the best allocation of savings among the sectors.])[Summary][
  - Fitted value iteration alternately fits a surrogate and maximises. Policy iteration needs fewer rounds.
  - Use Chebyshev interpolation for one state variable, and try perturbation and Smolyak's grid first for about ten.
  - A maximiser seeks out a surrogate's errors, so confine it to the nodes' region.
  - Test the code on an exact solution. Where there is none, report Euler errors at new states.
]

#references[
  - W. A. Brock and L. J. Mirman, _Optimal economic growth and uncertainty: the discounted case_, 1972
  - G. J. Gordon, _Stable function approximation in dynamic programming_, 1995
  - K. L. Judd, L. Maliar, S. Maliar and R. Valero, _Smolyak method for solving dynamic economic models_, 2014
  - S. Scheidegger, _Deep Learning for Solving and Estimating Dynamic Models in Economics and Finance_
]

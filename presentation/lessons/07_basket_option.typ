#import "../theme.typ": *
#import "../diagrams.typ": *
#let L = lesson("07_basket_option")

#opening(L)[A basket option][Do both ideas work together on a finance problem?]

#slide(minutes: 4, notes: [No finance is assumed. The buyer gains if the basket ends above the strike, and loses nothing otherwise.])[A bank has sold a promise][
  #beside(
    sketch((60, 140), (0, 42), (b => calc.max(b - 100, 0), accent), labels: ($B$, []), marks: ((100, -4.5, $K$), (85, 30, [what it must pay]))),
    [
      In a year it pays $max(B - K, 0)$, where $B$ is the value of a basket of #num(L, "assets") shares.

      Every night the risk desk asks what this is worth, in thousands of market scenarios.
    ],
  )
]

#slide(minutes: 4, notes: [The shocks are correlated standard normals. One draw of them is called a path.])[The simulator][
  A scenario gives each share a spot $S_i$ and a volatility $sigma_i$: #num(L, "inputs") inputs.
  $ ln S_i (T) = ln S_i + (r - sigma_i^2 \/ 2) T + sigma_i sqrt(T) epsilon_i $
  $ f(x) = e^(-r T) thin EE[max(B - K, 0)], quad B = sum_i a_i S_i (T) $
  A sum of log-normals has no known distribution. So we average over $N$ paths.
]

#slide(minutes: 3, notes: [Each rough price is called a label. This joins lessons 01 and 04.])[The plan: simulate badly, and pool][
  #flow[#num(L, "rows") scenarios, \ #num(L, "paths") paths each][active \ subspace $U$][soft tree \ $g$][price \ $g(U^top x)$]
  But how can we check a surrogate against a price that nobody knows?
]

#slide(minutes: 4, notes: [The call pays with probability $Phi(c)$. Completing the square shifts $c$ by $v$.])[First, a twin with a known answer][
  The logarithm of the _geometric_ basket $product S_i (T)^(a_i)$ is normal, with some mean $mu$ and
  standard deviation $v$. So
  $ f_G (x) = e^(-r T) (e^(mu + v^2 slash 2) Phi(c + v) - K Phi(c)), quad c = (mu - ln K) slash v $
  Test everything there first.
]

#figure-slide(L, "basket_simulator", minutes: 2, notes: [A wrong drift or a missing discount would show as an error that stops falling.])[The simulator passes][
  But half the error costs four times the paths, in every scenario, every night.
]

#slide(minutes: 3, notes: [This works because the payoff is continuous. Traders call these slopes deltas and vegas.])[Gradients come almost free][
  Hold a path fixed, and differentiate its payoff:
  $ partial / (partial S_i) max(B - K, 0) = bold(1)_(B > K) thin a_i (S_i (T)) / S_i $
  The discounted average of these *pathwise* derivatives is unbiased.
]

#question(minutes: 2, notes: [Two, since the closed form sees the inputs only through $mu$ and $v$.])[how many directions?][
  Look at the closed form again.

  How many of the #num(L, "inputs") eigenvalues of $C$ will be large?
]

#figure-slide(L, "basket_spectrum", minutes: 4, notes: [
  The widest gap is after the first. We keep two because the volatilities move together, which $C$ cannot see.
])[Two directions: level and volatility][
  Noisy gradients find the exact subspace to a distance of #num(L, "subspace_distance", digits: 2).
]

#question(minutes: 3, notes: [Yes, by far. The errors are independent and have mean zero.])[better than the teacher?][
  Each label is off by about #num(L, "label_error", digits: 2) USD.

  Can a model that sees only these labels be more accurate than they are?
]

#slide(minutes: 4, notes: [The trace of a projection is its rank. This is why the subspace matters.])[A fit averages the noise away][
  Least squares applies a projection $P$ of rank $p$ to the $n$ errors $eta$, each of size $e_0$:
  $ 1 / n EE norm(P eta)^2 = e_0^2 ("tr" P) / n quad ==> quad e approx e_0 sqrt(p \/ n) $
  With two coordinates, a few parameters $p$ are enough.
]

#figure-slide(L, "basket_contest", minutes: 4, notes: [On our coordinates a network is a fine link too. We keep the tree for its intervals and designs.])[The coordinates make the gain][
  On the real contract, the price errs by #percent(L, "share_of_label") of a label's error.
]

#slide(minutes: 4, notes: [So far we compared learners with learners. Students derive and write this formula.])[What would a desk try first?][
  *Levy's approximation:* pretend that $B$ is log-normal, with its true two moments.
  $ F_i = a_i S_i e^(r T), quad EE[B] = sum_i F_i, quad EE[B^2] = sum_(i,j) F_i F_j e^(rho_(i j) sigma_i sigma_j T) $
  $ v^2 = ln(EE[B^2] slash EE[B]^2), quad mu = ln EE[B] - v^2 slash 2 $
  Then apply the closed form.
]

#question(minutes: 3, notes: [The formula. Its error is bias, and ours is noise, which better labels can cut.])[algebra or learning?][
  The formula needs no simulation and no training.

  Which is more accurate, it or our surrogate?

  Whose error could more effort lower?
]

#slide(minutes: 3, notes: [It costs no further path.])[Better labels from the same paths][
  On each path the two baskets pay nearly the same, $A$ and $A_G$.

  So simulate only their difference. The twin is a *control variate*:
  $ f = f_G + EE[A - A_G] $
  Or go further, and learn only the error of Levy's formula.
]

#figure-slide(L, "basket_formula", minutes: 3, notes: [Use what is known first, and learn what is left.])[The formula wins, until the labels improve][
  Median RMSE: plain labels #num(L, "against_formula", at: 0, digits: 2), the formula
  #num(L, "against_formula", at: 1, digits: 2), control variate #num(L, "against_formula", at: 2, digits: 2).
]

#figure-slide(L, "basket_greeks", minutes: 4, notes: [A desk hedges with the slopes. Differentiating a fit magnifies its wiggles, so fit the slopes themselves.])[A good price does not prove a good slope][
  The deltas of one label err by #percent(L, "delta_error", at: 0, decimals: 1), and those of Levy's
  formula by #percent(L, "delta_error", at: 3, decimals: 1).
]

#figure-slide(L, "basket_coverage", minutes: 4, notes: [Ask first how often it holds the true price. Nearly always: it measures noise that the fit has averaged away.])[The interval describes a label][
  It holds #percent(L, "coverage") of fresh labels with ±#num(L, "half_width", digits: 2) USD. For 95% of
  true prices, ±#num(L, "price_bar", digits: 2) USD is enough.
]

#slide(minutes: 4, notes: [Always quote a speed-up against the best alternative that you have.])[Speed at equal accuracy][
  To match a surrogate of error $e$, a simulation needs $N = N_0 (e_0 slash e)^2$ paths.
  #let row(name, at) = (
    name,
    num(L, "equal_paths", at: at),
    [#num(L, "speedup", at: at, digits: 2)×],
    num(L, "break_even", at: at, digits: 2),
  )
  #align(center, table(
    columns: 4,
    align: (left, right, right, right),
    [Against], [Paths], [Speed-up], [Scenarios to break even],
    ..row([plain Monte Carlo], 0),
    ..row([a control variate], 1),
  ))
  Here, use Levy's formula. Where there is none, build the surrogate.
]

#figure-slide(L, "basket_scenarios", minutes: 4, notes: [A reverse stress test. The same loss comes from a strong rally in a calm market, or a weaker one in a nervous market.])[Which scenarios lose 2, 6 or 10 USD?][
  Inverse design on the tree. The numbers are the losses that a long simulation finds there.
]

#slide(minutes: 4, notes: [Homework: for a fixed number of paths, are many rough labels better than a few good ones?])[In practice][
  - Test the whole chain on a case with a known answer.
  - A surrogate pools all paths, so it errs far less than one label.
  - Try the field's own formula first, and learn what it leaves.
  - Prices, slopes and intervals each need their own test.
  - Verify every designed scenario with the simulator.
]

#references[
  - B. Huge and A. Savine, _Axes that matter: PCA with a difference_, arXiv:2503.06707
  - B. Huge and A. Savine, _Differential Machine Learning_, 2020
  - E. Levy, _Pricing European average rate currency options_, 1992
  - P. Constantine and P. Diaz, _Global sensitivity metrics from active subspaces_, 2017
  - J. Kitchin, _jax-difftree_, github.com/jkitchin/jax-difftree
]

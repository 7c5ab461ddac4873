import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import linprog

from robustbook import rankings
from robustbook.rankings import Mallows, PlackettLuce, Profile, breakdown_bracket, breakdown_curve
from robustbook.rankings.breakdown.bracket_lower import possible_orders
from tests.rankings.strategies import expanded, profiles, quick


def curve_by_definition(profile, consensus=None, metric="kendall", power=1):
    """Remove any ballots and add any rankings; every rival is a constraint from the start."""
    everything = rankings.all_rankings(len(profile.items))
    ballots = np.vstack([profile.ranks, everything])
    losses = rankings.distance(everything[:, None], ballots, metric) ** power
    shares = np.append(profile.weights / profile.weights.sum(), np.zeros(len(everything)))
    added = np.arange(len(ballots)) >= len(profile.ranks)
    bounds = [(0, 1) if new else (0, share) for new, share in zip(added, shares, strict=True)]
    costs = [
        linprog(added, own - losses, np.zeros(len(losses)), [added | True], [1], bounds).fun
        for own in losses
    ]
    out = rankings.distance(
        everything, rankings.kemeny(profile) if consensus is None else consensus
    )
    return [min(np.compress(out >= swaps, costs)) for swaps in range(1, int(out.max()) + 1)]


def assert_works(attack, profile, swaps):
    honest, attacked = profile.weights, attack.profile.weights
    assert attacked.sum() == pytest.approx(honest.sum()) and (attacked[:-1] <= honest).all()
    assert np.array_equal(attack.profile.ranks[:-1], profile.ranks)
    assert (honest - attacked[:-1]).sum() / honest.sum() == pytest.approx(attack.mass, abs=1e-12)
    assert rankings.distance(attack.target, rankings.kemeny(profile)) >= swaps
    scores = rankings.kemeny_score([attack.target, rankings.kemeny(attack.profile)], attack.profile)
    assert scores[0] <= scores[1] + 1e-7 * honest.sum()


def random_profile(seed, n):
    """Few voters, so that cycles and tied optima are common; then ties, then odd weights."""
    rng, voters = np.random.default_rng(seed), 2 + seed % 11
    ranks = Mallows(rng.permutation(n), rng.choice([0, 0.3, 1])).sample(voters, rng)
    if seed % 3 == 0:
        ranks = np.minimum(ranks, rng.integers(1, n, size=(voters, 1)))
    return Profile(ranks, rng.exponential(size=voters) if seed % 2 else None)


@quick
@given(profiles(4))
def test_exact_against_the_definition(profile):
    curve = breakdown_curve(profile)
    assert np.allclose(curve, curve_by_definition(profile), atol=1e-7)
    assert np.allclose(curve, breakdown_curve(expanded(profile)), atol=1e-7)


@pytest.mark.parametrize("seed", range(42))
def test_every_bound_is_sound_and_every_attack_works(seed):
    profile = random_profile(seed, n=3 + seed // 12)
    curve = breakdown_curve(profile)
    assert (np.diff(curve) >= -1e-9).all() and curve[-1] <= 0.5 + 1e-9
    for swaps, exact in list(enumerate(curve, 1))[:: 1 + seed // 24]:
        lower, upper = breakdown_bracket(profile, swaps)
        assert 0 <= lower <= exact + 1e-9 and exact <= upper + 1e-8
        assert rankings.theorem_lower_bound(profile, swaps) <= exact + 1e-9
        assert rankings.theorem_upper_bound(profile, swaps) >= exact - 1e-9
        attacks = rankings.exact_attack(profile, swaps), rankings.bracket_attack(profile, swaps)
        assert [attack.mass for attack in attacks] == pytest.approx([exact, upper], abs=1e-8)
        for attack in filter(None, [*attacks, rankings.theorem_attack(profile, swaps)]):
            assert_works(attack, profile, swaps)


@pytest.mark.parametrize("seed", range(8))
def test_the_bracket_beyond_enumeration(seed):
    profile = random_profile(seed, 14) if seed else Profile(Mallows(range(14), 0.1).sample(400, 0))
    for swaps in (1, 8, 40, 91):
        attack = rankings.bracket_attack(profile, swaps)
        assert_works(attack, profile, swaps)
        leads, target = 2 * rankings.pairwise(profile) - 1, attack.target
        assert possible_orders(leads, attack.mass)[target[:, None] < target].all()


def test_the_bracket_is_not_vacuous():
    lower, upper = breakdown_bracket(Mallows(range(20), 0.2).sample(300, seed=0), 30)
    assert upper < 2 * lower < 2 * upper


@pytest.mark.parametrize("rule", ["footrule", "rho", "borda"])
@pytest.mark.parametrize("seed", range(3))
def test_the_lower_bound_for_other_rules(rule, seed):
    everything = rankings.all_rankings(4)
    profile = Profile(everything, np.random.default_rng(seed).dirichlet(np.full(24, 0.3)))
    metric, power = ("rho", 2) if rule == "borda" else (rule, 1)
    risks = rankings.distance(everything[:, None], everything, metric) ** power @ profile.weights
    curve = curve_by_definition(profile, everything[risks.argmin()], metric, power)
    for swaps, exact in enumerate(curve, 1):
        assert 0 < rankings.theorem_lower_bound(profile, swaps, rule) <= exact + 1e-9


def test_values_that_a_separate_implementation_found():
    race = PlackettLuce([8, 4, 2, 1]).profile()
    expected = [0.166667, 0.166667, 0.233333, 0.295944, 0.295944, 0.295944]
    assert breakdown_curve(race) == pytest.approx(expected, abs=1e-6)
    assert rankings.theorem_lower_bound(race, 4) == pytest.approx(0.288889, abs=1e-6)
    assert rankings.theorem_upper_bound(race, 6) == np.inf
    assert rankings.theorem_upper_bound([[0, 1, 2]], 2) == 0.5


def test_netflix(data_file):
    curve = breakdown_curve(rankings.read(data_file("preflib/00004-00000101.soc")))
    assert curve == pytest.approx(
        [0.032643, 0.113854, 0.226115, 0.253185, 0.261146, 0.261146], abs=1e-6
    )


@pytest.mark.parametrize(
    "function",
    [
        rankings.breakdown_exact,
        breakdown_bracket,
        rankings.theorem_lower_bound,
        rankings.theorem_upper_bound,
        rankings.breakdown_estimate,
    ],
)
@pytest.mark.parametrize("swaps", [0, 4, -1, 0.5])
def test_swaps_out_of_range(function, swaps):
    with pytest.raises(ValueError, match="swaps must be a whole number of pairs from 1 to 3"):
        function([[0, 1, 2]], swaps)


def test_limits():
    with pytest.raises(ValueError, match="limit.*6.*breakdown_bracket"):
        rankings.breakdown_exact([np.arange(7)], 1)
    with pytest.raises(ValueError, match="251 items.*limit.*250"):
        breakdown_bracket([np.arange(251)], 1)

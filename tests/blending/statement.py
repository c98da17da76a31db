"""doc/guide/auto.rst in plain NumPy, for a narrow table of one batch, without ties."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax

RIDGES = [1e-7, 1e-5, 3e-4, 0.01, 0.1, 1, 30]


def rank_view(X):
    ordered, gaps = np.sort(X, axis=0), np.ceil(np.arange(0.5, 16) / 16 * len(X) - 0.5)
    lower, upper = ordered[gaps.astype(int) - 1], ordered[gaps.astype(int)]
    return lambda Z: 1.0 * (lower + (upper - lower) / np.pi < Z[:, None]).sum(1)


def divisors(X, new):
    """Return the softening of the training rows when held out, and of new rows."""

    def distance(rows, others):
        z = (rows - others.mean(0)) / (others.std(0) + 0.1 * np.median(X.std(0)))
        return np.sqrt(np.minimum(z**2, 100).mean(-1, keepdims=True))

    own = np.array([distance(row, np.delete(X, i, 0)) for i, row in enumerate(X)])
    decile = np.quantile(own, 0.9, method="inverted_cdf")
    return np.maximum(own / decile, 1), np.maximum(distance(new, X) / decile, 1)


def balanced(y):
    return 1 / np.bincount(y)[y] / (y.max() + 1)


def indicators(y):
    return 2 * np.eye(y.max() + 1)[y] - 2 / (y.max() + 1)


def relevance(X, y):
    means = np.array([X[y == k].mean(0) for k in range(y.max() + 1)])
    within = np.square(X - means[y]).sum(0) / (len(y) - len(means))
    F = means.var(0) / (within + 0.1 * np.quantile(within, 0.5, method="higher"))
    return F / F.max()


def ridge(X, y, g, rho):
    s, t, g = balanced(y), indicators(y), g * (g >= 0.003 * g.max())
    Z = (X - s @ X) * np.sqrt(g)
    rho *= s @ np.square(Z).sum(1) / len(y)
    B = np.linalg.solve((Z.T * s) @ Z + rho * np.eye(len(g)), (Z.T * s) @ t)
    return np.sqrt(g)[:, None] * B * np.sum(s @ t**2) / np.sum(s @ (Z @ B * t))


def rules(X, y):
    """Return B for each weighting and ridge."""
    joint = F = relevance(X, y)
    for _ in range(4):
        joint = np.linalg.norm(ridge(X, y, joint, 1), axis=1) ** 1.5
    return np.array([[ridge(X, y, g, r) for r in RIDGES] for g in (F**0, F**4, joint)])


def platt(scores, y, rows, information=1):
    """Return the temperature that suits some rows, and their loss."""
    members, sizes = np.eye(y.max() + 1)[y], information * np.bincount(y)
    leads = [scores[y == k].mean(0) for k in range(len(sizes))]
    leads = np.diag(leads)[:, None] - leads + np.diag(sizes * np.inf)
    nearest = leads.min(1, keepdims=True)
    rivals = np.where(nearest > 0, leads <= 3 * nearest, leads < np.inf)
    doubt = 1 / (sizes[y, None] + 2)
    targets = members * (1 - doubt) + doubt * (rivals / rivals.sum(1)[:, None])[y]

    def loss(t):
        return -balanced(y[rows]) @ (targets * log_softmax(t * scores, 1))[rows].sum(1)

    best = minimize_scalar(loss, bounds=(0, 100), options={"xatol": 1e-9})
    return best.x, best.fun


def decoder(scores, y):
    k = y.max() + 1
    if k == 2:
        return lambda new: new
    means = np.array([scores[y == each].mean(0) for each in range(k)])
    covariance = ((scores - means[y]).T * balanced(y)) @ (scores - means[y])
    lead, variance = means.trace() / (k - 1), covariance.trace() / (k - 1)
    trust = len(y) / (len(y) + 10 * k)
    means = trust * means + (1 - trust) * lead * (np.eye(k) - 1 / k)
    covariance = trust * covariance + (1 - trust) * variance * np.eye(k)
    axes = np.linalg.solve(covariance, means.T) * variance / lead
    return lambda new: new @ axes - np.diag(means @ axes) / 2


def blend(X, y, new, turns):
    """Return the shares, the held-out log odds, and the new rows' log odds."""
    views, t = [lambda Z: Z, rank_view(X)], indicators(y)

    def rule_scores(train, Z):
        centred = [view(Z) - view(X[train]).mean(0) for view in views]
        fits = [rules(view(X[train]), y[train]) for view in views]
        return np.array([each @ B for each, B in zip(centred, fits, strict=True)])

    folds = [turns != turn for turn in np.unique(turns)]
    u, t_bar = np.zeros((2, 3, 7, *t.shape)), np.zeros(t.shape)
    for train in folds:
        u[..., ~train, :] = rule_scores(train, X[~train])
        t_bar[~train] = t[train].mean(0)

    def with_slopes(scores, means, rows):
        s = balanced(y[rows])
        kappa = (u * t).sum(-1)[..., rows] @ s / ((t**2).sum(1)[rows] @ s)
        return scores + kappa.clip(0)[..., None, None] * means

    everyone = turns == turns
    judged = with_slopes(u, t_bar, everyone)

    def mixed(rows, scores):
        fits = [platt(each, y, rows) for each in judged.reshape(-1, *t.shape)]
        temperatures, L = np.reshape(np.transpose(fits), (2, 2, 3, 7))
        within, n = softmax(-rows.sum() * L / 2, axis=2), rows.sum()
        prior = np.array([1 + 50 * np.mean(1 / np.bincount(y)), 1, 1])
        among = softmax(np.log(prior) - n * (within * L).sum(2) / 6)
        factors = within * among[..., None] * temperatures
        decode = decoder(np.tensordot(factors, judged, 3)[rows], y[rows])
        scores = with_slopes(scores, t[rows].mean(0), rows)
        return within * among[..., None], decode(np.tensordot(factors, scores, 3))

    held_out = np.zeros(t.shape)
    for train in folds:
        held_out[~train] = mixed(train, u[..., ~train, :])[1]
    shares, scores = mixed(everyone, rule_scores(everyone, new))
    held_out, scores = map(np.divide, (held_out, scores), divisors(X, new), strict=True)
    temperature, L = platt(held_out, y, everyone, np.clip(np.bincount(y) / 3, 1, 10))
    temperature *= expit(
        (y.max() + 1) ** 2 / np.sum(1 / np.bincount(y)) * (np.log(y.max() + 1) - L)
    )
    return shares, temperature * held_out, temperature * scores

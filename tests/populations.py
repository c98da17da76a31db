"""Populations unlike Gaussian noise, and the inputs that 0.1.1 got wrong."""

import numpy as np

KINDS = "gaussian", "counts", "binary", "mostly zero", "spectra"


def population(kind, n_classes, n_columns, signal, seed):
    """Return a function of labels, and maybe groups, that draws rows."""
    rng = np.random.default_rng(seed)
    # Every two classes differ, however few the columns.
    levels = np.array([rng.permutation(n_classes) for _ in range(n_columns)]).T
    shifts = signal * (levels - (n_classes - 1) / 2)
    base, t = rng.normal(size=n_columns), np.linspace(0, 1, n_columns)
    peaks = np.exp(-(((t - rng.random((6, 1))) / 0.15) ** 2))

    def draw(y, groups=None):
        noise = rng.normal(size=(len(y), n_columns))
        if groups is not None:
            noise = 0.8 * noise[groups] + 0.6 * rng.normal(size=noise.shape)
        latent = noise + shifts[y]
        if kind == "counts":
            return rng.poisson(np.exp(np.minimum(base + latent / 2, 8))).astype(float)
        if kind == "binary":
            return 1.0 * (latent > base / 2)
        if kind == "mostly zero":
            return np.maximum(latent - 1.3, 0) * np.exp(base)
        if kind == "spectra":
            heights = rng.random((len(y), 6))[slice(None) if groups is None else groups]
            return heights @ peaks + 0.05 * latent
        return latent

    return draw


def three_genes(rng):
    """Train on the first 100 rows."""
    X = rng.normal(size=(1100, 10_000))
    return X, X[:, :3].sum(1) > -0.6


def genotypes(rng):
    """Train on the first 12 rows."""
    p, y = rng.uniform(0.05, 0.5, 10_000), np.arange(212) % 2
    return rng.binomial(2, np.array([p, p + 0.25 * (np.arange(10_000) < 500)])[y]), y


def faint_peak(rng):
    """Train on the first 60 rows."""
    t, y = np.linspace(0, 1, 700), np.arange(560) % 2
    baseline = rng.normal(size=(560, 2)) @ [np.ones(700), t - 0.5]
    peak = np.exp(-(((t - 0.42) / 0.015) ** 2) / 2)
    return baseline + 0.01 * (np.outer(y, peak) + 0.3 * rng.normal(size=(560, 700))), y


def uneven_replicates(rng, n_columns=1000):
    """Noise: six cases measured once, and twenty controls twice."""
    y = np.repeat([1, 0], [6, 20])
    groups = np.repeat(np.arange(26), np.where(y, 1, 2))
    noise = 0.7 * rng.normal(size=(46, n_columns))
    return rng.normal(size=(26, n_columns))[groups] + noise, y[groups], groups


def ordered_classes(rng):
    """Three doses along one direction. Train on the first 90 rows."""
    y = np.arange(390) % 3
    return rng.normal(size=(390, 500)) + 0.3 * np.outer(y, rng.normal(size=500)), y


def one_marker(rng):
    """One gene decides, among many that vary more. Train on the first 40 rows."""
    y = np.arange(240) % 2
    X = rng.normal(size=(240, 3000))
    X[:, 0] = (X[:, 0] + 2.5 * y) / 2
    return X, y


def floored(rng):
    """Logarithms of counts, most of which are 0. Train on the first 60 rows."""
    rates, y = rng.lognormal(-1, 1, 2000), np.arange(460) % 2
    counts = rng.poisson(rates * (1 + y[:, None] * (np.arange(2000) < 80)))
    return np.log(counts + 0.5), y


def leaning_batches(rng, signal=0.13, n_batches=2, lean=0.8):
    """Batches lean to either class in the 60 training rows, and not in the others."""
    size = 60 // n_batches
    batch = np.r_[np.arange(60) // size, np.arange(200) // 2 % n_batches]
    cases = np.round(size * np.where(batch[:60] % 2, lean, 1 - lean))
    y = np.r_[np.arange(60) % size < cases, np.arange(200) % 2]
    effects = 0.5 * rng.normal(size=(n_batches, 3000))[batch]
    effects += np.outer(y, signal * rng.normal(size=3000))
    return rng.normal(size=(260, 3000)) + effects, y, batch

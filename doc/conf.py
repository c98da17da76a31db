"""Sphinx settings. The build needs no network."""

import os

import skhdlss

# A progress bar would fill the gallery's pages.
os.environ["TQDM_DISABLE"] = "1"

project = "skhdlss"
author = "The skhdlss developers"
copyright = "2027, the skhdlss developers"
release = version = skhdlss.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
    "sphinx-mathjax-offline",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
default_role = "literal"

autodoc_typehints = "none"
numpydoc_show_class_members = False
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = "skhdlss"
html_static_path = ["_static"]
html_css_files = ["wide.css"]
html_show_sourcelink = False
html_sidebars = {"getting_started": [], "benchmarks": [], "contributing": []}

"""Sphinx's settings. `build_site.py` gathers the pages, and then runs Sphinx."""

import eyelab

project = "eyelab"
release = eyelab.__version__
extensions = [
    "myst_nb",
    "site_formulas",
    "site_sources",
    "site_types",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinx_copybutton",
]

nb_execution_mode = "off"  # the saved outputs, which nbval checks
nb_code_prompt_show = "Show the folded code"
nb_code_prompt_hide = "Hide the code"
nb_render_markdown_format = "myst"  # for tables
myst_enable_extensions = ["attrs_block", "attrs_inline", "colon_fence", "dollarmath"]
myst_dmath_double_inline = True  # as in Jupyter, $$ needs no blank line before it
myst_heading_anchors = 4
highlight_language = "text"

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give types, with shapes and units
autodoc_preserve_defaults = True
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "eyelab"
html_favicon = "static/eye.svg"
html_logo = "static/eye.svg"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
html_math_renderer = "mathml"
html_copy_source = False
html_show_copyright = False
html_theme_options = {
    "light_css_variables": {
        "color-brand-primary": "#00629b",
        "color-brand-content": "#00629b",
        "color-brand-visited": "#00629b",
    },
    "dark_css_variables": {
        "color-brand-primary": "#56b4e9",
        "color-brand-content": "#56b4e9",
        "color-brand-visited": "#56b4e9",
    },
}
pygments_style = "a11y-high-contrast-light"
pygments_dark_style = "github-dark"
copybutton_selector = "div:not(.output) > div.highlight > pre"
copybutton_exclude = ".linenos, .gp, .go"

title: robustbook
author: The robustbook authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.*, _build, build, course, dist, lib, marks, scripts, tests, "**.ipynb_checkpoints"]

# Set the address with `make repository URL=...`, which also updates the notebooks.
repository:
  url: ""
  branch: main

# The site shows the saved outputs; `make refresh` renews them and `make test` checks them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  favicon: book/_static/favicon.svg
  extra_footer: >-
    An independent reproduction. Text under CC BY 4.0, code under the MIT licence.

bibtex_bibfiles: [book/references.bib]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx_exercise
    - sphinx-mathjax-offline
  local_extensions:
    scripts.site.sphinx_extension: .
    scripts.site.demos: .
  config:
    add_module_names: false
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    autosummary_generate: false
    bibtex_reference_style: author_year
    # An example is copied without its prompts and its output.
    copybutton_prompt_is_regexp: true
    copybutton_prompt_text: '>>> |\.\.\. '
    html_context: {default_mode: auto}
    html_css_files: [book.css, frame.css, finding.css]
    html_search_scorer: book/_static/search.js
    html_static_path: [book/_static]
    myst_heading_anchors: 3
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    # Otherwise arguments that share a description would each repeat it.
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_merge_streams: true

# From the top of the checkout: mkdocs serve -f docs/mkdocs.yml
site_name: minidb
docs_dir: book  # MkDocs refuses the folder that this file is in, so the hooks gather the pages
site_dir: ../build/site
hooks: [mkdocs_hooks.py]  # they also make the menu, from the tables in the README and in the book's first page
watch: [., ../README.md]
use_directory_urls: false  # so that the site also works from a folder, with no server

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
  navigation_depth: 2

validation:
  anchors: warn
  unrecognized_links: warn

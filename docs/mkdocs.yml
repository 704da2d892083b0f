# From the top of the checkout: mkdocs serve -f docs/mkdocs.yml
site_name: minidb
docs_dir: book  # MkDocs refuses the folder that this file is in, so the hooks gather the pages
site_dir: ../build/site
hooks: [mkdocs_hooks.py]
watch: [., ../README.md]
use_directory_urls: false  # so that the site also works from a folder, with no server

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
  navigation_depth: 2

validation:
  anchors: warn
  unrecognized_links: warn

nav:  # the hooks add every other page of docs/, under "Reference"
  - README.md
  - The book:
      - docs/book/index.md
      - docs/book/parser.md
      - docs/book/binder.md
      - docs/book/planner.md
      - docs/book/heap.md
      - docs/book/operators.md
      - docs/book/indexes.md
      - docs/book/transactions.md
      - docs/book/gather.md
      - docs/book/collations.md
      - docs/book/protocols.md
      - docs/book/routing.md

"""Where rows live: `memory` that workers share, `tuples` in `page`s in a `heap`, and the `transactions` over them."""

"""The explorer's views. Each module has a `blueprint` whose page is the endpoint `show_page`."""

"""The numbers behind the site's charts."""

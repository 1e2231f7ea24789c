"""A gateway that runs away from the console, with no Django. `console.fleet` is the other end."""

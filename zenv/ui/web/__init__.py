"""The games in a browser. The server holds every game, and the pages know no rules."""

"""Playing games between agents and counting them: matches, tournaments, sweeps and replays."""

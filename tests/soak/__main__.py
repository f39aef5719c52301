from tests.soak.command import main

raise SystemExit(main())

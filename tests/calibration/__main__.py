from tests.calibration.command import main

raise SystemExit(main())

from verifybot.cli import main

raise SystemExit(main())

from tracker_app.cli import main

main()

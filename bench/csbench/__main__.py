from csbench.cli import main

main()

"""The statistics: the cluster bootstrap, intervals, paired differences, ranks and reach."""

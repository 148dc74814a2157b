EXTRA_DIST += %D%/common.sh %D%/unit.h

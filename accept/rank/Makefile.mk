rank_only += %D%/exchange.c %D%/exchange.h %D%/load.c %D%/pair.c

include merge/store/Makefile.inc

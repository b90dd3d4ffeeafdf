libmproof_la_SOURCES += wrapper/engine/gate.h wrapper/engine/absent.c

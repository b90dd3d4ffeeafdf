libmproof_la_SOURCES += \
	wrapper/hooks/dynamic.c wrapper/hooks/dynamic.h \
	wrapper/hooks/handles.c wrapper/hooks/handles.h \
	wrapper/hooks/hooks.c wrapper/hooks/hooks.h \
	wrapper/hooks/tools.c wrapper/hooks/tools.h

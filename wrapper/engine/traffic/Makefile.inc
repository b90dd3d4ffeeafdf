libengine_la_SOURCES += \
	wrapper/engine/traffic/cache_model.c wrapper/engine/traffic/cache_model.h \
	wrapper/engine/traffic/lookout.c wrapper/engine/traffic/lookout.h \
	wrapper/engine/traffic/observe.c wrapper/engine/traffic/observe.h \
	wrapper/engine/traffic/price.c wrapper/engine/traffic/price.h \
	wrapper/engine/traffic/regions.c wrapper/engine/traffic/regions.h \
	wrapper/engine/traffic/sharing.c wrapper/engine/traffic/sharing.h \
	wrapper/engine/traffic/strata.c wrapper/engine/traffic/strata.h \
	wrapper/engine/traffic/traffic.c wrapper/engine/traffic/traffic.h \
	wrapper/engine/traffic/window.c wrapper/engine/traffic/window.h

libengine_la_SOURCES += \
	wrapper/engine/traffic/cache_model.c wrapper/engine/traffic/cache_model.h \
	wrapper/engine/traffic/address_sample.c wrapper/engine/traffic/address_sample.h \
	wrapper/engine/traffic/observe.c wrapper/engine/traffic/observe.h \
	wrapper/engine/traffic/ratio.c wrapper/engine/traffic/ratio.h \
	wrapper/engine/traffic/regions.c wrapper/engine/traffic/regions.h \
	wrapper/engine/traffic/reuse.c wrapper/engine/traffic/reuse.h \
	wrapper/engine/traffic/reuse_stack.c wrapper/engine/traffic/reuse_stack.h \
	wrapper/engine/traffic/sharing.c wrapper/engine/traffic/sharing.h \
	wrapper/engine/traffic/strata.c wrapper/engine/traffic/strata.h \
	wrapper/engine/traffic/traffic.c wrapper/engine/traffic/traffic.h \
	wrapper/engine/traffic/window.c wrapper/engine/traffic/window.h

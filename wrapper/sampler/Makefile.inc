libmproof_la_SOURCES += \
	common/stack_record.h \
	wrapper/sampler/cpu_timer.c wrapper/sampler/cpu_timer.h \
	wrapper/sampler/frames.c wrapper/sampler/frames.h wrapper/sampler/path.c \
	wrapper/sampler/new_threads.c wrapper/sampler/new_threads.h \
	wrapper/sampler/own_signal.c wrapper/sampler/own_signal.h \
	wrapper/sampler/python.c wrapper/sampler/python.h \
	wrapper/sampler/sampler.c wrapper/sampler/sampler.h

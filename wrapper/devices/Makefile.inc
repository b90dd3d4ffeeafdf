libmproof_la_SOURCES += \
	common/device_record.h \
	wrapper/devices/busy.c wrapper/devices/busy.h \
	wrapper/devices/device.c wrapper/devices/device.h \
	wrapper/devices/opencl/api.h \
	wrapper/devices/opencl/commands.c \
	wrapper/devices/opencl/events.c \
	wrapper/devices/opencl/kernels.c \
	wrapper/devices/opencl/queues.c \
	wrapper/devices/waits.c

/* What a caller of mproof_profile_load may want to know if the HDF5 library crashes under it. */
#ifndef MPROOF_PROFILE_LOAD_H
#define MPROOF_PROFILE_LOAD_H

/* The file that is being read, or NULL. A signal handler may look at it. */
extern const char *volatile mproof_file_being_loaded;

#endif

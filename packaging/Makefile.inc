pkgconfigdir = $(libdir)/pkgconfig
modulefiledir = $(datadir)/modulefiles/mproof
pkgconfig_DATA = packaging/mproof.pc
modulefile_DATA = packaging/$(VERSION)
EXTRA_DIST += packaging/mproof.pc.in packaging/modulefile.in packaging/spack
CLEANFILES += $(pkgconfig_DATA) $(modulefile_DATA)

FILL_IN_PATHS = $(MKDIR_P) packaging && \
	from() { realpath -sm --relative-to="$$1" "$$2"; } && sed \
	-e "s|@version[@]|$(VERSION)|" \
	-e "s|@bin[@]|$$(from '$(prefix)' '$(bindir)')|" \
	-e "s|@lib[@]|$$(from '$(prefix)' '$(libdir)')|" \
	-e "s|@include[@]|$$(from '$(prefix)' '$(includedir)')|" \
	-e "s|@pkgdata[@]|$$(from '$(prefix)' '$(pkgdatadir)')|" \
	-e "s|@pkgconfig_to_prefix[@]|$$(from '$(pkgconfigdir)' '$(prefix)')|" \
	-e "s|@modulefile_to_prefix[@]|$$(from '$(modulefiledir)' '$(prefix)')|"

packaging/mproof.pc: packaging/mproof.pc.in Makefile
	$(AM_V_GEN)$(FILL_IN_PATHS) '$(srcdir)/packaging/mproof.pc.in' >$@

packaging/$(VERSION): packaging/modulefile.in Makefile
	$(AM_V_GEN)$(FILL_IN_PATHS) '$(srcdir)/packaging/modulefile.in' >$@

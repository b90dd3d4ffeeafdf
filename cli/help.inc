# The man pages and the completion script are printed by the command itself.
bashcompletiondir = $(datadir)/bash-completion/completions
COMMAND_NAMES = $$(sed -n 's/^ *X(\([a-z]*\)).*/\1/p' '$(srcdir)/cli/command.h')
CLEANFILES += cli/mproof cli/mproof.1 cli/mproof-*.1

if !CROSS_COMPILING
bashcompletion_DATA = cli/mproof
nodist_man1_MANS = cli/mproof.1

cli/mproof: mproof$(EXEEXT)
	$(AM_V_GEN)./mproof help --bash-completion >$@

cli/mproof.1: mproof$(EXEEXT)
	$(AM_V_GEN)for name in $(COMMAND_NAMES); do \
	    ./mproof help --man $$name >cli/mproof-$$name.1 || exit; \
	done; \
	./mproof help --man >$@

install-data-local: cli/mproof.1
	$(MKDIR_P) '$(DESTDIR)$(man1dir)'
	$(INSTALL_DATA) cli/mproof-*.1 '$(DESTDIR)$(man1dir)'

uninstall-local:
	for name in $(COMMAND_NAMES); do rm -f '$(DESTDIR)$(man1dir)'/mproof-$$name.1; done
endif

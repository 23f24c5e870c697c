BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

.PHONY: install install-data uninstall
install: $(BUILD)/whystw install-data
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/whystw"

install-data:
	install -D -m 644 packaging/whystw.8 "$(DESTDIR)$(MANDIR)/man8/whystw.8"
	install -D -m 644 packaging/whystw.bash "$(DESTDIR)$(BASH_COMPLETION_DIR)/whystw"
	install -D -m 644 packaging/whystw.zsh "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_whystw"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/whystw" "$(DESTDIR)$(MANDIR)/man8/whystw.8" \
		"$(DESTDIR)$(BASH_COMPLETION_DIR)/whystw" "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_whystw"

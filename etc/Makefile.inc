EXTRA_DIST += etc/recipes etc/models

install-data-local:
	for kind in recipes models; do \
		$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/$$kind" && \
		$(INSTALL_DATA) $(srcdir)/etc/$$kind/*.yaml "$(DESTDIR)$(pkgdatadir)/$$kind" || exit; \
	done

uninstall-local:
	rm -rf "$(DESTDIR)$(pkgdatadir)/recipes" "$(DESTDIR)$(pkgdatadir)/models"

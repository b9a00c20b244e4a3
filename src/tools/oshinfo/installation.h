/* How ReproSHMEM was built, and where it lies now, which may not be where it was installed. */
#ifndef TOOLS_OSHINFO_INSTALLATION_H
#define TOOLS_OSHINFO_INSTALLATION_H

/* Empty if this command cannot tell where it is. */
const char *command_directory(void);
/* Makes the search for modules the one that this installation's library makes. */
void use_installed_modules(void);

void report_build(void);

#endif

/* The parts of the report, with the files that write them. */
#ifndef TOOLS_OSHINFO_SECTIONS_H
#define TOOLS_OSHINFO_SECTIONS_H

/* commands.c */
void report_commands(void);

/* launchers.c */
void report_launchers(void);

/* modules.c */
void report_network(void);
void report_gpu(void);

/* node.c */
void report_node(void);
void report_kernels(void);
void report_huge_pages(void);
void report_limits(void);

#endif

/* `verbscope pack`. */
#include "inspect/export/pack.h"

#include "cli/commands.h"
#include "inspect/export/draft.h"
#include "inspect/output.h"
#include "record/lttng/recovery.h"

#include <getopt.h>
#include <string.h>

static const char usage[] =
	"usage: verbscope pack -o FILE TRACE...\n"
	"\n"
	"Write a trace as one file for a ticket. Every command reads that file as it is, with\n"
	"its source lines, on any machine; tar can unpack it. Nothing is overwritten.\n"
	"Several folders must be those of one job's hosts.\n"
	"\n"
	"  -o, --output FILE   what to write\n"
	"\n"
	"  verbscope pack -o hang.tgz trace\n"
	"  verbscope diagnose hang.tgz\n"
	"\n"
	"Exits with 0, or with 2 if it wrote nothing.\n";

struct traces {
	char **paths;
	size_t count;
};

static int write_draft(const struct vs_draft *draft, const void *data)
{
	const struct traces *traces = data;
	struct vs_pool pool = { 0 };
	struct vs_catalog catalog = { .pool = &pool, .recover = vs_recover_part };
	const char *problem = vs_catalog_read(&catalog, traces->paths, traces->count);
	int status = VS_EXIT_OK;

	if (problem)
		status = vs_trouble("%s", problem);
	else if (!catalog.roots.len)
		status = vs_trouble("%s is an LTTng session's folder; tar packs that",
				    *traces->paths);
	else if (catalog.live)
		status = vs_trouble("%s is still being recorded; end the job first, or pack what "
				    "'verbscope attach' leaves",
				    *traces->paths);
	else if ((problem = vs_write_pack(&catalog, draft->path)))
		status = vs_trouble("cannot write %s: %s", draft->target, problem);
	VS_EACH(damage, catalog.damage)
		vs_trouble("%s", *damage);
	vs_catalog_clear(&catalog);
	vs_pool_clear(&pool);
	return status;
}

int vs_pack_command(int argc, char **argv)
{
	static const struct option known[] = { { "output", required_argument, NULL, 'o' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct vs_draft draft = { .name = "" };

	for (int option; (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
		if (option == 'h')
			return vs_print_help(usage);
		if (option != 'o')
			return vs_bad_option(option, argv);
		draft.name = optarg;
	}
	if (!*draft.name || *draft.name == '-')
		return vs_trouble("pack needs -o and the name of a new file");
	if (argc == optind)
		return vs_trouble("pack needs a trace; see 'verbscope pack --help'");
	return vs_write_whole(&draft, write_draft,
			      &(struct traces){ argv + optind, (size_t)(argc - optind) });
}

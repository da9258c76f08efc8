/* Which layers a recording will see of an MPI library or a program, and which it will not. */
#include "inspect/doctor/checkup.h"
#include "inspect/doctor/open_mpi.h"
#include "inspect/doctor/stack.h"
#include "inspect/doctor/versions.h"
#include "tracepoints/versions.h"

#include <fnmatch.h>
#include <string.h>

#define OPEN_MPI_FILES "@(libmpi.|libopen-pal.|libmca_|mca_)*"
#define LINK_FIX "link with the shared library"
#define BUILD_FIX(option) LINK_FIX "; for an MPI, configure it with " option "=PREFIX"

enum { MPI, UCX, LIBFABRIC, VERBS, MLX5, NCCL, LAYERS };

static const struct layer {
	const char *name, *title;
	const char *files;    /* its own libraries */
	const char *function; /* that every copy of it defines */
	const char *text;     /* that only a copy of it has, stripped or not */
	const char *opened_as;
	const char *fix; /* for a copy inside another file */
	struct vs_version (*version)(struct vs_pool *pool, const char *path);
} layers[LAYERS] = {
	[MPI] = { "mpi", "MPI", "libmpi*", "PMPI_Init", "**mpi_init_thread", NULL, LINK_FIX, NULL },
	[UCX] = { "ucx", "UCX", "libucp*", "ucp_worker_create", "ucp_context.c", "libucp.so",
		  BUILD_FIX("--with-ucx"), vs_ucx_version },
	[LIBFABRIC] = { "libfabric", "libfabric", "libfabric*", "fi_fabric",
			"Search for providers in", "libfabric.so", BUILD_FIX("--with-libfabric"),
			vs_libfabric_version },
	[VERBS] = { "verbs", "verbs", "libibverbs*", "ibv_open_device",
		    "libibverbs: Warning: ", "libibverbs.so", LINK_FIX, NULL },
	[MLX5] = { "mlx5", "mlx5", "libmlx5*", "mlx5dv_init_obj", "MLX5_STALL_NUM_LOOP",
		   "libmlx5.so", LINK_FIX, NULL },
	[NCCL] = { "nccl", "NCCL", "lib[nr]ccl*", "ncclCommInitRank", "libnccl-profiler",
		   "libnccl.so", LINK_FIX, vs_nccl_version },
};

struct survey {
	struct vs_checkup *checkup;
	struct vs_pool *pool;
	struct vs_stack stack;
	const struct vs_elf_file *copies[LAYERS]; /* the first file that has each, or NULL */
	json_t *rows;
};

struct row {
	enum vs_sight sight;
	const char *file, *version, *detail;
};

static void add_row(struct survey *survey, const char *name, const char *title, struct row row)
{
	static const char *const statuses[] = { "recorded", "partly", "unseen",
						"unsure",   "off",    "absent" };

	json_array_append_new(survey->rows,
			      json_pack("{s:s, s:s, s:s, s:o, s:s?, s:o}", "layer", name, "title",
					title, "status", statuses[row.sight], "file",
					vs_json_text(row.file), "version", row.version, "detail",
					vs_json_text(row.detail)));
}

static void warn(struct survey *survey, const struct layer *layer, struct row row, const char *fix)
{
	VS_WARN(survey->checkup, "blind-spot",
		vs_text(survey->pool, "%s: %s is %s: %s", survey->stack.files.at[0].path,
			vs_join(survey->pool, layer->title, " ", row.version),
			row.sight == VS_UNSEEN ? "not recorded" : "recorded only in part",
			row.detail),
		fix);
}

/* By any file whose name does not fit `but`. */
static bool is_imported(const struct survey *survey, const struct layer *layer, const char *but)
{
	VS_EACH(file, survey->stack.files)
		if (fnmatch(but, file->name, FNM_EXTMATCH) &&
		    vs_linkage_of(file, layer->function) == VS_IMPORTED)
			return true;
	return false;
}

static bool has_copy(const struct vs_elf_file *file, const struct layer *layer)
{
	enum vs_linkage linkage = vs_linkage_of(file, layer->function);

	return linkage == VS_NOT_LINKED ? vs_has_text(file, layer->text) : linkage != VS_IMPORTED;
}

/* The preload comes only between a call and a function that the loader joins. */
static bool can_hook(const struct survey *survey, const struct vs_elf_file *file,
		     const struct layer *layer)
{
	return !file->is_program && vs_linkage_of(file, layer->function) == VS_EXPORTED &&
	       (!fnmatch(layer->files, file->name, 0) || layer == &layers[MPI] ||
		vs_calls_through_loader(file, layer->function) || is_imported(survey, layer, ""));
}

static bool is_open_mpi(const struct vs_elf_file *mpi)
{
	return mpi && vs_linkage_of(mpi, VS_OPEN_MPI_FUNCTION) >= VS_HIDDEN;
}

/* The settings that keep Open MPI's messages off the layer, if nothing else uses it; or NULL. */
static const char *exclusion_of(struct survey *survey, const struct layer *layer)
{
	struct vs_pool *pool = survey->pool;
	const char *folder, *mtl, *btl;

	if (!is_open_mpi(survey->copies[MPI]) || is_imported(survey, layer, OPEN_MPI_FILES))
		return NULL;
	folder = vs_folder_of(pool, survey->copies[MPI]);
	if (layer != &layers[LIBFABRIC])
		return layer == &layers[UCX] ? vs_open_mpi_exclusion(pool, folder, "pml", "ucx")
					     : NULL;
	mtl = vs_open_mpi_exclusion(pool, folder, "mtl", "ofi")
		      ?: vs_open_mpi_exclusion(pool, folder, "pml", "cm");
	btl = vs_open_mpi_exclusion(pool, folder, "btl", "ofi");
	return mtl && btl ? mtl : NULL;
}

static const char *other_profiler(void)
{
	const char *plugin = getenv("NCCL_PROFILER_PLUGIN");

	return plugin && *plugin ? plugin : NULL;
}

static struct row judge_shared(struct survey *survey, const struct vs_elf_file *file,
			       const struct layer *layer)
{
	struct vs_pool *pool = survey->pool;
	struct vs_version version =
		layer->version ? layer->version(pool, file->path) : (struct vs_version){ 0 };
	struct row row = { version.sight, file->path, version.text, version.limit };
	const char *exclusion = exclusion_of(survey, layer);

	if (exclusion) {
		row.sight = VS_TURNED_OFF;
		row.detail = vs_text(pool, "Open MPI sends no message through it: %s", exclusion);
	} else if (row.sight == VS_UNSEEN || row.sight == VS_PARTLY_SEEN) {
		warn(survey, layer, row,
		     "use a version that is known, or a verbscope that knows this one");
	} else if (layer == &layers[MLX5]) {
		row.sight = VS_PARTLY_SEEN;
		row.detail =
			"set-up and errors are recorded; posts only as UCX or libfabric makes them";
	} else if (layer == &layers[NCCL] && row.sight == VS_SEEN && other_profiler()) {
		row.sight = VS_PARTLY_SEEN;
		row.detail = "only its calls are recorded, as NCCL_PROFILER_PLUGIN is set";
	}
	row.detail = row.detail ?: row.file;
	return row;
}

static struct row judge_embedded(struct survey *survey, const struct vs_elf_file *file,
				 const struct layer *layer)
{
	struct row row = { VS_UNSEEN, file->path, NULL,
			   vs_text(survey->pool, "it is %s %s",
				   file->is_program ? "linked statically into" : "embedded in",
				   file->path) };

	if (layer == &layers[NCCL] && survey->stack.files.at[0].needs_libraries &&
	    !other_profiler()) {
		row.sight = VS_PARTLY_SEEN;
		row.detail = vs_text(survey->pool,
				     "%s, so only its profiler interface tells of it, from 2.%d on",
				     row.detail, VS_OLDEST_PROFILED_NCCL / 100 % 100);
	}
	warn(survey, layer, row, layer->fix);
	return row;
}

/* No file has it, but one may open it by name. NCCL is known to look its verbs up by version. */
static struct row judge_absent(struct survey *survey, const struct layer *layer)
{
	VS_EACH(file, survey->stack.files) {
		if (!layer->opened_as || !vs_has_text(file, layer->opened_as))
			continue;
		if (layer == &layers[VERBS] && has_copy(file, &layers[NCCL]))
			return (struct row){ VS_SEEN, NULL, NULL, "NCCL opens it by itself" };
		return (struct row){ VS_UNSURE, NULL, NULL,
				     vs_text(survey->pool, "%s may open it by itself; %s",
					     file->name,
					     layer == &layers[LIBFABRIC] || layer == &layers[MLX5]
						     ? "it is then recorded as if it were linked"
						     : "calls that it finds with plain dlsym are "
						       "not recorded") };
	}
	return (struct row){ .sight = VS_ABSENT };
}

static void add_layer(struct survey *survey, const struct layer *layer)
{
	const struct vs_elf_file **first = &survey->copies[layer - layers];

	VS_EACH(file, survey->stack.files) {
		if (!has_copy(file, layer))
			continue;
		*first = *first ?: file;
		add_row(survey, layer->name, layer->title,
			can_hook(survey, file, layer) ? judge_shared(survey, file, layer)
						      : judge_embedded(survey, file, layer));
	}
	if (!*first)
		add_row(survey, layer->name, layer->title, judge_absent(survey, layer));
}

/* MPICH's error messages name its functions, unless it was built without them. */
static struct row judge_own_transports(const struct vs_elf_file *mpi)
{
	if (vs_has_text(mpi, "verbscope MPI "))
		return (struct row){ .sight = VS_ABSENT };
	if (is_open_mpi(mpi))
		return (struct row){
			VS_UNSEEN, mpi->path, NULL,
			"Open MPI's own, which pml ob1 uses, like its own TCP; only the "
			"MPI calls are recorded"
		};
	if (!vs_has_text(mpi, "MPIDI_POSIX_do_am_isend") && !vs_has_text(mpi, "MPID_nem_"))
		return (struct row){ VS_UNSURE, mpi->path, NULL,
				     "the library shows no sign of any of its own, which would be "
				     "unseen; that of UCX and libfabric is recorded" };
	if (vs_same_text(getenv("MPIR_CVAR_NOLOCAL"), "1"))
		return (struct row){ VS_TURNED_OFF, mpi->path, NULL, "MPIR_CVAR_NOLOCAL=1" };
	return (struct row){ VS_UNSEEN, mpi->path, NULL,
			     "the library's own, between the ranks of one host; only the MPI calls "
			     "are recorded" };
}

static void add_subject(struct vs_checkup *checkup, json_t *subjects, const char *path)
{
	struct survey survey = { checkup, &checkup->pool, .stack.pool = &checkup->pool };
	const char *failure = vs_read_stack(&survey.stack, path);

	if (failure) {
		VS_WARN(checkup, "program",
			vs_text(survey.pool, "cannot load %s: %s", path, failure),
			"load the modules that it needs, or mend LD_LIBRARY_PATH");
	} else {
		survey.rows = json_array();
		for (size_t i = 0; i < LAYERS; i++)
			add_layer(&survey, &layers[i]);
		if (survey.copies[MPI])
			add_row(&survey, "shared-memory", "shared memory",
				judge_own_transports(survey.copies[MPI]));
		json_array_append_new(subjects, json_pack("{s:o, s:o}", "path", vs_json_text(path),
							  "layers", survey.rows));
	}
	vs_clear_stack(&survey.stack);
}

void vs_check_layers(struct vs_checkup *checkup, const char *program)
{
	json_t *subjects = json_array();

	if (program)
		add_subject(checkup, subjects, program);
	for (size_t i = 0; !program && i < checkup->mpi_libraries.len; i++)
		add_subject(checkup, subjects, checkup->mpi_libraries.at[i]);
	json_object_set_new(checkup->document, "stacks", subjects);
}

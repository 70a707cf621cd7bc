#include "batch/product.hpp"

#include "base/mapped_file.hpp"
#include "batch/listing.hpp"
#include "console.hpp"
#include "conversion.hpp"
#include "embedded.hpp"

namespace palettize::app {
namespace {

constexpr const char* kNotConverted = "it is not a picture to convert";

MadeFile make_file(const fs::path& path, Bytes data) {
  const Content content = content_of(data);
  return {path, std::move(data), {}, content};
}

Content read_content(const fs::path& path) {
  const auto content = content_of_file(path);
  return content ? *content : content_of(read_file(path));  // That names the cause.
}

bool keeps_metadata(const Settings& settings) {
  return settings.options.metadata == MetadataRule::keep;
}

Product describe_copy(const Task& task, std::uint64_t bytes_in, MadeFile file, std::string reason) {
  return {{.input = task.input,
           .outputs = {file.path},
           .status = Status::copied,
           .action = Action::kept,
           .bytes_in = bytes_in,
           .bytes_out = file.content.size,
           .reason = std::move(reason)},
          {std::move(file)}};
}

// The original is read again, which keeps it out of a conversion's memory.
MadeFile copy_picture(const Task& task, const Content& content, const Settings& settings) {
  Bytes file = reload_input(task.input, content);
  if (!keeps_metadata(settings)) file = naming(task.input, [&] { return make_public_copy(file); });
  return make_file(task.copy, std::move(file));
}

Product copy_other_file(const Task& task, const Content& content, const Settings& settings) {
  MadeFile file{task.copy, {}, task.input, content};
  if (!keeps_metadata(settings)) {
    const MappedFile mapped(task.input);
    if (auto clean = naming(task.input, [&] { return remove_location(mapped.bytes()); }))
      file = make_file(task.copy, std::move(*clean));
  }
  return describe_copy(task, content.size, std::move(file), kNotConverted);
}

Product convert_picture(const Task& task, Input input, const Settings& settings) {
  const Preserve in_batch = task.copy.empty() ? Preserve::size : Preserve::size_in_any_format;
  ConvertedFile converted =
      convert_input(task.input, std::move(input.file), task.outputs, task.extras, settings,
                    {.preserve = task.work == Work::convert_named ? Preserve::picture : in_batch,
                     .keeps_animation_format = task.keeps_format,
                     .reload = [&] { return reload_input(task.input, input.content); }});
  Conversion& conversion = converted.conversion;
  const bool has_other_name = !task.copy.empty() && task.copy != task.outputs[0];
  if (conversion.action == Action::kept && task.work == Work::convert && converted.extras.empty()) {
    Product product = describe_copy(task, input.content.size,
                                    make_file(has_other_name ? task.copy : task.outputs[0],
                                              std::move(conversion.encoded.image)),
                                    std::move(conversion.reason));
    product.outcome.notes = std::move(converted.outcome.notes);
    return product;
  }
  Product product;
  for (const OutputFile& file : converted.list_files())
    product.files.push_back(make_file(file.path, {file.data.begin(), file.data.end()}));
  product.outcome = std::move(converted.outcome);
  if (has_other_name) {
    product.files.push_back(copy_picture(task, input.content, settings));
    product.outcome.outputs.push_back(task.copy);
  }
  return product;
}

// A site's links have to work, so a picture that cannot be converted is copied.
Product convert_or_copy(const Task& task, Input input, const Settings& settings) {
  const Content content = input.content;
  try {
    return convert_picture(task, std::move(input), settings);
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    if (code == ErrorCode::file_system || code == ErrorCode::location) throw;
    Product product = describe_copy(
        task, content.size, copy_picture(task, content, settings),
        code == ErrorCode::several_frames ? "it has several frames" : with_flags(error.cause()));
    product.is_damaged = code == ErrorCode::damaged || code == ErrorCode::cut_off;
    if (product.is_damaged || code == ErrorCode::too_many_bytes || code == ErrorCode::pixel_limit) {
      product.outcome.status = Status::failed;
      product.outcome.error = cause_of(error);
      product.outcome.error_code = get_code_name(error);
    }
    return product;
  }
}

}  // namespace

Input read_input(const Task& task, const Settings& settings) {
  Input input;
  if (task.work == Work::reconstruct) {
    const Content codebook = read_content(task.codebook);
    input.file = read_file(task.input);
    const Content labels = content_of(input.file);
    return {.is_picture = true,
            .file = std::move(input.file),
            .content = {codebook.size + labels.size,
                        digest_of_text(std::to_string(codebook.digest), labels.digest)}};
  }
  if (task.work == Work::convert_named || (task.work == Work::convert && is_image(task.input))) {
    input.file = read_file(task.input);
    input.content = content_of(input.file);
    input.is_picture = task.work == Work::convert_named || !holds_labels(input.file);
  } else if (!task.copy.empty()) {
    input.content = read_content(task.input);
  }
  // Another version may remove other metadata, so it copies again.
  if (!input.is_picture && !task.copy.empty())
    input.handling =
        digest_of_text(kVersion, (2 * static_cast<Digest>(fs::status(task.input).permissions())) +
                                     (keeps_metadata(settings) ? 1 : 0));
  return input;
}

Product make_product(const Task& task, Input input, const Settings& settings) {
  if (task.work == Work::reconstruct) {
    input.file = Bytes();
    Reconstruction picture = reconstruct_file(task.codebook, task.input, task.outputs[0], settings);
    return {std::move(picture.outcome), {make_file(task.outputs[0], std::move(picture.file))}};
  }
  if (input.is_picture)
    return (task.copy.empty() ? convert_picture : convert_or_copy)(task, std::move(input),
                                                                   settings);
  // A picture that is not to be converted, such as one in a hidden directory, has metadata too.
  if (has_image_extension(task.input) && !is_named_as_pair(task.input) &&
      !holds_labels(read_file(task.input)))
    return describe_copy(task, input.content.size, copy_picture(task, input.content, settings),
                         kNotConverted);
  return copy_other_file(task, input.content, settings);
}

}  // namespace palettize::app

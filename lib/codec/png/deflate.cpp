#include "codec/png/deflate.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <new>

#include "base/arithmetic.hpp"
#include "base/byte_reader.hpp"
#include "base/parallel.hpp"
#include "codec/lz/deflate_costs.hpp"
#include "codec/lz/quick_deflate.hpp"
#include "codec/lz/smallest_deflate.hpp"

namespace palettize {
namespace {

// Each piece starts with an empty window, which costs about 1% at the smaller size.
constexpr std::size_t kLeastPiece = 160 << 10;
constexpr std::size_t kUsualPiece = 1 << 20;

constexpr std::size_t kTiny = 4 << 10;

// Unlike a vector's, these pages are not touched unless they are used.
auto uninitialised_bytes(std::size_t count) {
  return std::make_unique_for_overwrite<std::uint8_t[]>(count);  // NOLINT(*-c-arrays)
}

std::shared_ptr<libdeflate_compressor> make_compressor(int level) {
  libdeflate_compressor* compressor = libdeflate_alloc_compressor(level);
  if (compressor == nullptr) throw std::bad_alloc();
  return {compressor, libdeflate_free_compressor};
}

Bytes deflate_whole(ByteView data, int level) {
  const auto compressor = make_compressor(level);
  const std::size_t bound = libdeflate_deflate_compress_bound(compressor.get(), data.size());
  const auto room = uninitialised_bytes(bound);
  const std::size_t size =
      libdeflate_deflate_compress(compressor.get(), data.data(), data.size(), room.get(), bound);
  return {room.get(), room.get() + size};
}

// Lets another deflate stream follow this one. libdeflate cannot leave a stream open, so zlib
// walks it to find its last block, whose "final" bit is cleared, and the bit where it ends. An
// empty stored block then pads it to a whole byte.
void leave_open(Bytes& stream) {
  // What inflate() reports in `data_type` when asked to stop at each block.
  constexpr int kSpareBits = 63;
  constexpr int kInLastBlock = 64;
  constexpr int kAtBlockEnd = 128;
  z_stream z{};
  if (inflateInit2(&z, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&z, inflateEnd);
  z.next_in = stream.data();
  z.avail_in = static_cast<uInt>(stream.size());
  Bytes discarded(std::size_t{1} << 17);
  std::size_t block_start = 0;
  std::size_t block_end = 0;
  for (bool last = false; !last;) {
    z.next_out = discarded.data();
    z.avail_out = static_cast<uInt>(discarded.size());
    if (inflate(&z, Z_BLOCK) != Z_OK) throw Error("compression gave an invalid stream");
    if ((z.data_type & kAtBlockEnd) == 0) continue;
    block_start = std::exchange(block_end, z.total_in * 8 - (z.data_type & kSpareBits));
    last = (z.data_type & kInLastBlock) != 0;
  }
  stream[block_start / 8] &= static_cast<std::uint8_t>(~(1U << block_start % 8));
  constexpr std::size_t kBlockHeaderBits = 3;
  stream.resize(divide_up<std::size_t>(block_end + kBlockHeaderBits, 8));
  stream.insert(stream.end(), {0x00, 0x00, 0xFF, 0xFF});
}

Bytes deflate_fastest(std::span<std::uint8_t> data, bool last) {
  // Nine bits to a byte is more than any code that fits the data takes.
  const std::size_t bound = data.size() + data.size() / 8 + 2 * std::size_t{ISAL_DEF_MAX_HDR_SIZE};
  if (bound > UINT32_MAX) throw Error("a row is too long to compress");
  const auto room = uninitialised_bytes(bound);
  const auto tables = uninitialised_bytes(ISAL_DEF_LVL2_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 2;  // As fast as level 1, and a little smaller.
  stream->level_buf = tables.get();
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->flush = last ? NO_FLUSH : SYNC_FLUSH;
  stream->end_of_stream = last ? 1 : 0;

  // With no history, ISA-L hashes the address of its own state, and its bytes vary from run to
  // run. So the first byte goes into a stored block, and becomes the history.
  const std::array<std::uint8_t, 6> first{0x00, 0x01, 0x00, 0xFE, 0xFF, data[0]};
  isal_deflate_set_dict(stream.get(), data.data(), 1);
  stream->next_in = data.data() + 1;
  stream->avail_in = static_cast<std::uint32_t>(data.size() - 1);
  stream->next_out = std::ranges::copy(first, room.get()).out;
  stream->avail_out = static_cast<std::uint32_t>(bound - first.size());
  if (isal_deflate(stream.get()) != COMP_OK || stream->avail_in > 0 || stream->avail_out == 0)
    throw Error("compression failed");
  return {room.get(), stream->next_out};
}

struct Piece {
  Bytes stream;
  std::size_t size = 0;  // Before deflate.
  std::uint32_t adler = 0;
};

// The piece starts at `begin`, after any rows that it may copy from.
Piece deflate_piece(std::span<std::uint8_t> data, std::size_t begin, std::size_t row_size,
                    int level, bool last) {
  Piece piece{{}, data.size() - begin, libdeflate_adler32(1, &data[begin], data.size() - begin)};
  if (level == kParsedLevel) {
    piece.stream = lz::quick_deflate(data, begin, row_size, last);
  } else if (level == kSparseLevel) {
    piece.stream = lz::sparse_deflate(data, begin, row_size, last);
  } else if (level == kFastestLevel) {
    piece.stream = deflate_fastest(data, last);
  } else {
    piece.stream = deflate_whole(data, level);
    if (!last) leave_open(piece.stream);
  }
  return piece;
}

Bytes join(std::vector<Piece> pieces) {
  Bytes stream{0x78, 0xDA};  // Deflate with a 32 KiB window.
  std::size_t size = stream.size() + sizeof(std::uint32_t);
  for (const Piece& piece : pieces) size += piece.stream.size();
  stream.reserve(size);
  uLong adler = 1;
  for (Piece& piece : pieces) {
    append(stream, std::exchange(piece.stream, {}));
    adler = adler32_combine(adler, piece.adler, static_cast<z_off_t>(piece.size));
  }
  append_big_endian(stream, static_cast<std::uint32_t>(adler));
  return stream;
}

// libdeflate also has blocks without a code of their own, which suit tiny or random data.
Bytes compress_smallest(const RowSource& source) {
  Bytes data(source.rows * source.row_size);
  source.fill(0, source.rows, data.data());
  Bytes own = lz::smallest_deflate(data);
  Bytes rival = deflate_whole(data, data.size() < kTiny ? 12 : 1);
  return join({{std::move(own.size() < rival.size() ? own : rival), data.size(),
                libdeflate_adler32(1, data.data(), data.size())}});
}

}  // namespace

Bytes zlib_compress(const RowSource& source, int level) {
  if (level == kSmallestLevel) return compress_smallest(source);
  const std::size_t size = source.rows * source.row_size;
  // Where a block's own code hardly pays, libdeflate has fixed ones, and its full search is quick.
  if (level < kFastestLevel && size < kTiny) level = 10;
  // The fastest level packs a photograph in about the time that it takes to start threads.
  const std::size_t least = level == kFastestLevel ? kUsualPiece : kLeastPiece;
  const std::size_t wanted = size < 2 * least ? 1 : 2 * divide_up(size, 2 * kUsualPiece);
  const auto piece_rows = static_cast<int>(divide_up<std::size_t>(source.rows, wanted));
  std::vector<Piece> pieces(divide_up(source.rows, piece_rows));
  const int history_rows =
      level < kFastestLevel ? static_cast<int>(kDeflateWindow / source.row_size) : 0;
  parallel_workers(pieces.size(), [&](WorkQueue& queue) {
    const auto data = uninitialised_bytes((history_rows + piece_rows) * source.row_size);
    while (const auto i = queue.next()) {
      const int begin = static_cast<int>(*i) * piece_rows;
      const int first = std::max(begin - history_rows, 0);
      const int end = std::min(begin + piece_rows, source.rows);
      source.fill(first, end, data.get());
      pieces[*i] = deflate_piece({data.get(), (end - first) * source.row_size},
                                 (begin - first) * source.row_size, source.row_size, level,
                                 *i + 1 == pieces.size());
    }
  });
  return join(std::move(pieces));
}

DeflateMeter::DeflateMeter(int level) : compressor_(make_compressor(level)) {}

std::size_t DeflateMeter::size_of(ByteView data) {
  room_.resize(libdeflate_deflate_compress_bound(compressor_.get(), data.size()));
  return libdeflate_deflate_compress(compressor_.get(), data.data(), data.size(), room_.data(),
                                     room_.size());
}

std::optional<std::size_t> zlib_decompress(ByteView stream, std::span<std::uint8_t> out) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  std::size_t read = 0;
  std::size_t written = 0;
  const auto result = libdeflate_zlib_decompress_ex(
      decompressor.get(), stream.data(), stream.size(), out.data(), out.size(), &read, &written);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return out.size() + 1;
  return result == LIBDEFLATE_SUCCESS ? std::optional(written) : std::nullopt;
}

std::uint32_t checksum(ByteView data, std::uint32_t crc_so_far) {
  return data.empty() ? crc_so_far : libdeflate_crc32(crc_so_far, data.data(), data.size());
}

}  // namespace palettize

#include "input/hdf5_group.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <limits>

#include "input/raw_table.hpp"
#include "nlpinn/input_error.hpp"

namespace nlpinn::input {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

hid_t open_file(const std::filesystem::path& file) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // failures become messages of our own
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);  // locks can fail on NFS and Lustre
  return H5Fopen(file.c_str(), H5F_ACC_RDONLY, access);
}

template <typename Get>
std::string name_from(Get get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

std::string path_of(hid_t object) {
  return name_from([&](char* name, std::size_t size) { return H5Iget_name(object, name, size); });
}

std::string scale_of(hid_t dataset, unsigned dimension) {
  std::string path;
  const auto keep_first = [](hid_t, unsigned, hid_t scale, void* found) -> herr_t {
    *static_cast<std::string*>(found) = path_of(scale);
    return 1;
  };
  if (H5DSget_num_scales(dataset, dimension) > 0)
    H5DSiterate_scales(dataset, dimension, nullptr, keep_first, &path);
  return path;
}

double attribute(hid_t dataset, const char* name, double otherwise) {
  const Hdf5Handle found(H5Aopen(dataset, name, H5P_DEFAULT));
  const Hdf5Handle space(H5Aget_space(found));
  double value = 0;
  const bool is_number =
      H5Sget_simple_extent_npoints(space) == 1 && H5Aread(found, H5T_NATIVE_DOUBLE, &value) >= 0;
  return is_number ? value : otherwise;
}

}  // namespace

Hdf5Group::Hdf5Group(const std::filesystem::path& file, const std::string& group)
    : origin_(file.string()), file_(open_file(file)) {
  if (file_ < 0) throw InputError(origin_ + ": this HDF5 file is damaged or still being written");
  const Hdf5Handle opened(H5Gopen2(file_, group.c_str(), H5P_DEFAULT));
  H5G_info_t info;
  if (H5Gget_info(opened, &info) < 0)
    throw InputError(fmt::format("{}: there is no group '{}'", origin_, group));
  const std::filesystem::path folder = path_of(opened);
  std::vector<std::string> links;
  // With "auto", the callback suits both HDF5 1.10's H5L_info_t and its successor.
  const auto collect = [](hid_t, const char* name, const auto*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  H5Literate(opened, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &links);
  for (const std::string& link : links) add(folder / link);
  for (const Dataset& own : std::vector(datasets_)) {
    for (const std::string& scale : own.scales) {
      if (!scale.empty() && std::ranges::find(datasets_, scale, &Dataset::path) == datasets_.end())
        add(scale);
    }
  }
}

void Hdf5Group::add(const std::string& path) {
  const Hdf5Handle object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
  if (H5Iget_type(object) == H5I_GROUP) subgroups_.push_back(path);
  if (H5Iget_type(object) != H5I_DATASET) return;

  Dataset dataset{std::filesystem::path(path).filename(), path, "", {}, {}};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const Hdf5Handle space(H5Dget_space(object));
  const int rank = H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  for (int k = 0; k < rank; ++k) {
    if (extents[k] == 1) continue;
    dataset.shape.push_back(extents[k]);
    dataset.scales.push_back(scale_of(object, k));
  }

  const Hdf5Handle type(H5Dget_type(object));
  const auto has_member = [&](const char* name) {
    return H5Tget_class(type) == H5T_COMPOUND && H5Tget_member_index(type, name) >= 0;
  };
  for (const auto& [real, imaginary] : {std::pair{"r", "i"}, std::pair{"real", "imag"}}) {
    if (!has_member(real) || !has_member(imaginary)) continue;
    datasets_.push_back({dataset.title + "_re", path, real, dataset.shape, dataset.scales});
    datasets_.push_back({dataset.title + "_im", path, imaginary, dataset.shape, dataset.scales});
    return;
  }
  datasets_.push_back(std::move(dataset));
}

std::vector<double> Hdf5Group::read(const Dataset& dataset) const {
  double size = 1;
  for (const std::size_t extent : dataset.shape) size *= static_cast<double>(extent);
  if (size == 0 || size > kMaxRows) {
    throw InputError(fmt::format("{}: dataset '{}' has {:g} values; a table takes 1 to {}", origin_,
                                 dataset.path, size, kMaxRows));
  }
  const Hdf5Handle object(H5Dopen2(file_, dataset.path.c_str(), H5P_DEFAULT));
  const Hdf5Handle type(dataset.member.empty() ? H5Tcopy(H5T_NATIVE_DOUBLE)
                                               : H5Tcreate(H5T_COMPOUND, sizeof(double)));
  if (!dataset.member.empty()) H5Tinsert(type, dataset.member.c_str(), 0, H5T_NATIVE_DOUBLE);
  std::vector<double> values(static_cast<std::size_t>(size), kNan);
  if (H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
    throw InputError(fmt::format("{}: dataset '{}' cannot be read as numbers", origin_, dataset.path));
  }
  const double fill = attribute(object, "_FillValue", kNan);
  const double factor = attribute(object, "scale_factor", 1);
  const double offset = attribute(object, "add_offset", 0);
  for (double& value : values) value = value == fill ? kNan : (value * factor) + offset;
  return values;
}

}  // namespace nlpinn::input

# scripts/install-deps installs all of these on Debian.

find_package(OpenCVModules REQUIRED COMPONENTS core imgproc OPTIONAL_COMPONENTS imgcodecs)
find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED libhwy>=1.0.3)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)

# Each of these adds a format, which is left out where its library is missing.
find_package(GIF 5.1)
find_package(TIFF 4.5)
pkg_check_modules(webp IMPORTED_TARGET libwebp libwebpdemux)
pkg_check_modules(heif IMPORTED_TARGET libheif>=1.13)
pkg_check_modules(openjpeg IMPORTED_TARGET libopenjp2>=2.5)
pkg_check_modules(ffmpeg IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswscale)
